"""Changes to a method's text and lowered code that keep what it does."""

from collections.abc import Iterator, Sequence
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.julia.operators import PLAIN_MACROS, SWAPS, edits
from pytest_xrepotest.languages.julia.syntax import as_function, body_of, macro_name
from pytest_xrepotest.languages.julia.variables import renamable
from pytest_xrepotest.languages.kit.operators import CONSTANT
from pytest_xrepotest.languages.kit.rewrites import insert, new_name, rename, respell, wider_gaps, wrap
from pytest_xrepotest.languages.kit.syntax import ancestors, parts, text, walk
from pytest_xrepotest.protocols import Focal, Rewrite

#: These leave the body of a method as it is. To any other macro, it may not be ordinary code.
_PLAIN_WRAPPERS = frozenset(
    {"", "inline", "noinline", "propagate_inbounds", "assume_effects", "constprop", "nospecializeinfer"}
    | {"static", "doc", "inbounds", "pure", "kwdef"}
)
#: The body still runs as ordinary code, but quoted or interpolated code may use its names.
_QUOTING_WRAPPERS = frozenset({"generated", "eval"})
#: The first shows its argument's text, and the others read literals and calls in their own way.
_RESPELLED_MACROS = PLAIN_MACROS - {"assert", ".", "fastmath"}
_NOT_RESPELLED = ("curly_expression", "quote_expression", "quote_statement", "signature", "interpolation_expression")
_TAKES_ANY_VALUE = frozenset(
    {"binary_expression", "assignment", "compound_assignment_expression", "return_statement", "argument_list"}
    | {"range_expression", "vector_expression", "tuple_expression", "ternary_expression"}
)
_CONDITIONS = ("if_statement", "elseif_clause", "while_statement", "ternary_expression")
_NO_FUNCTIONS = ("new", "ccall", "cglobal", "_")
_IDLE_FORMS = ("if false; {} end; ", "while false; {} end; ", "false && begin {} end; ", "true || begin {} end; ")


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    method = focal.function.node
    wrappers = {"quote" if "quote" in each.type else macro_name(each) for each in ancestors(method)} - _PLAIN_WRAPPERS
    body = body_of(method)
    if body and wrappers <= _QUOTING_WRAPPERS:
        # They share one place, so a version gets the first that is drawn, and hardly any goes without.
        value = new_name(focal, chance)
        pieces = _idle_pieces(focal, body, value)
        for form in chance.sample(_IDLE_FORMS, len(_IDLE_FORMS)):
            idle = form.format(_idle_code(focal, pieces, value, chance))
            is_long = method.type == "function_definition"
            yield [insert(body[0].start_byte, idle)] if is_long else wrap(body[0], f" begin {idle}", " end")
    if not wrappers:
        yield from (rename(focal, uses, chance) for uses in renamable(method))
        sees_base = b"baremodule" not in focal.source
        for node in _computed(body):
            yield from _other_condition(node, chance)
            yield from _other_integer(node, chance) if sees_base else ()
    yield from wider_gaps(focal, chance)


def _computed(body: Sequence[Node]) -> Iterator[Node]:
    waiting = list(body)
    while waiting:
        node = waiting.pop()
        is_opaque = node.type == "macrocall_expression" and macro_name(node) not in _RESPELLED_MACROS
        if not (is_opaque or node.type in _NOT_RESPELLED or "string" in node.type or "command" in node.type):
            yield node
            waiting += body_of(node) if as_function(node) else parts(node)


def _other_condition(node: Node, chance: Random) -> Iterator[Rewrite]:
    """Unlike `!!`, these raise the same error for a value that is no Boolean, and the compiler infers as much."""
    if node.type in _CONDITIONS and (condition := parts(node)[0]).type != "macrocall_expression":
        yield wrap(condition, *chance.choice([(" ((", ") && true)"), (" (true && (", "))"), (" (false || (", "))")]))


def _other_integer(node: Node, chance: Random) -> Iterator[Rewrite]:
    digits, parent = text(node), node.parent
    if node.type != "integer_literal" or not digits.isdecimal() or len(digits) > 8 or parent is None:
        return
    # A literal exponent selects another method, and a module may have operators of its own.
    is_power = parent.type == "binary_expression" and text(parts(parent)[1]).lstrip(".") == "^"
    if parent.type in _TAKES_ANY_VALUE and not is_power:
        mask = chance.randint(2, 99)
        yield [respell(node, f"Base.xor({int(digits) ^ mask}, {mask})")]


def _idle_pieces(focal: Focal, body: Sequence[Node], value: str) -> list[str]:
    """All that a mutant may add to the method or take from it, so that no search for a word tells it from a control."""
    nodes = [node for statement in body for node in walk(statement)]
    signs = {text(node) for node in nodes if node.type == "operator"} & SWAPS.keys()
    signs |= {new for sign in signs for new in SWAPS[sign].values()}
    pieces = {f"!{value}", f"-{value}", "nothing", *(f"({value} {sign} {value})" for sign in signs)}
    pieces |= {edit.replacement for edit in edits(focal) if edit.operator == CONSTANT}
    pieces |= {text(node) for node in nodes if _is_plain_literal(node)}
    names = {text(node) for node in nodes if node.type == "identifier" and text(node).rstrip("!").isidentifier()}
    # A variable that is read before it has a value may be stored in another way, so only functions are used.
    variables = {text(node) for node in walk(focal.function.node) if node.type == "identifier" and not _is_called(node)}
    variables |= {function.name for function in map(as_function, nodes) if function} | {*_NO_FUNCTIONS}
    return sorted(pieces | {f":{name}" if name in variables else f"{name}({value})" for name in names})


def _idle_code(focal: Focal, pieces: Sequence[str], value: str, chance: Random) -> str:
    listed = [*pieces, *chance.choices(pieces, k=len(pieces) // 4)]
    chance.shuffle(listed)
    jumps = "".join(f" while false; {word} end;" for word in ("break", "continue") if word in focal.function.text)
    return f"{value} = false; {value} = ({', '.join(listed)});{jumps} return nothing"


def _is_plain_literal(node: Node) -> bool:
    is_text = node.type == "string_literal" and not {"$", "\n"} & set(text(node))
    return is_text or node.type in ("integer_literal", "float_literal", "boolean_literal", "character_literal")


def _is_called(name: Node) -> bool:
    return name.parent is not None and name.parent.type == "call_expression"
