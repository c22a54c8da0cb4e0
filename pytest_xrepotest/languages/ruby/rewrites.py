"""Ruby's rewrites: other text and other bytecode for a method, with the same behaviour."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.rewrites import (
    IDLE_VERSIONS,
    as_difference,
    insert,
    new_name,
    rename,
    respell,
    wider_gaps,
    wrap,
)
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, spliced, text, walk
from pytest_xrepotest.languages.ruby import operators
from pytest_xrepotest.languages.ruby.syntax import METHODS, statements
from pytest_xrepotest.protocols import Edit, Focal, Rewrite

_SEES_LOCALS = re.compile(r"\b(binding|local_variables?\w*|\w*eval)\b|\(\?[<']\w")
_OWN_SCOPES = (*METHODS, "class", "module", "singleton_class")
_BLOCKS = ("block", "do_block", "lambda")
_DECLARING = ("left_assignment_list", "destructured_left_assignment", "rest_assignment", "exception_variable")
_BLOCK_PARAMETERS = ("block_parameters", "lambda_parameters", "destructured_parameter")
#: Any expression may stand for a literal below these.
_TAKES_A_VALUE = (
    *("argument_list", "array", "assignment", "operator_assignment", "binary", "pair", "element_reference"),
    *("conditional", "pattern", "body_statement", "block_body", "then", "else", "parenthesized_statements"),
)
#: The methods that the new spellings call.
_CALLED = ("-", "-@", "reverse", "to_sym")
_FROZEN = re.compile(rb"^\s*#.*frozen[-_]string[-_]literal\s*:\s*true", re.IGNORECASE | re.MULTILINE)
_OPPOSITE = {"if": "unless", "unless": "if"}
_ATOMS = ("identifier", "constant", "instance_variable", "integer", "float", "simple_symbol", "true", "false", "nil")
#: An expression of only these declares nothing and jumps nowhere, so it may stand anywhere in the method.
_MOVABLE = (
    *_ATOMS,
    *("self", "binary", "unary", "call", "argument_list", "element_reference", "parenthesized_statements"),
    *("scope_resolution", "array", "range", "string", "string_content", "escape_sequence"),
)
_LONGEST_COPY = 80
_MOST_COPIES = 40
_MOST_PARTS = 200
#: In a part of an idle call, this stands for the variable that is nil.
_UNSET = re.compile(r"(?<=^[(!-])@(?!\w)|(?<= )@(?=\)$)")
_OPERATORS = ("+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "<=>", "=~")
_OTHER_OPERATORS = ("!~", "&&", "||", "and", "or", "..", "...")
_WITH_TWO_SIDES = re.compile(r"(\*\*|<<|>>|&&|\|\||[-+*/%&|^<>])=?|[=!][=~]|<=>|and|or|\.\.\.?")
_SEQUENCES = ("body_statement", "block_body", "then", "else", "do", "begin", "ensure")
#: Nothing can stand before the first four, and the others have idle code in their conditions.
_WITHOUT_IDLE_CODE = ("rescue", "else", "ensure", "heredoc_body", "if", "unless", "while", "until")
_BROUGHT_IN = ('""', '"mutant"', ":mutant", "nil", "true", "false")


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    body = focal.function.node.child_by_field_name("body")
    if body is None:
        return
    edits = list(operators.edits(focal))
    by_line = _parts_by_line(focal, body, edits)
    yield from _idle_start(focal, body, edits, chance)
    yield from _renamed_locals(focal, body, chance)
    for node in _free_nodes(body):
        yield from _conditions(focal, node, by_line, chance)
        if node.parent and node.parent.type in _SEQUENCES and node.type not in _WITHOUT_IDLE_CODE:
            yield from _idle_statement(focal, node, by_line[node.start_point.row], chance)
        if focal.function.name not in _CALLED and node.parent and node.parent.type in _TAKES_A_VALUE:
            yield from _literals(focal, node, chance)
    yield from wider_gaps(focal, chance, skip=("heredoc_body",))


def _free_nodes(body: Node) -> Iterator[Node]:
    """Leaves out patterns, which take only literals, and what `defined?` looks at."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.is_named and not (node.type == "unary" and field_text(node, "operator") == "defined?"):
            yield node
            waiting += [each for each in node.children if each != node.child_by_field_name("pattern")]


def _literals(focal: Focal, node: Node, chance: Random) -> Iterator[Rewrite]:
    spelling = text(node)
    before, after = focal.source[node.start_byte - 1 : node.start_byte], focal.source[node.end_byte : node.end_byte + 1]
    # A bracket right after a name would start its arguments, and a colon makes a string a key.
    if not before.isspace() and before not in b"([{,":
        return
    if node.type == "integer":
        yield from as_difference(node, chance)
    elif node.type == "simple_symbol" and re.fullmatch(r":\w+", spelling, re.ASCII):
        yield [respell(node, f'("{spelling[:0:-1]}".reverse.to_sym)')]
    elif node.type == "string" and after != b":" and re.fullmatch(r"""(["'])[^"'\\#\n]+\1""", spelling):
        head = re.match(rb"(\s*#.*\n)*", focal.source.removeprefix(b"\xef\xbb\xbf"))
        if spelling.isascii():
            # Unary minus gives the very object that a frozen literal is.
            yield [respell(node, f"({'-' if head and _FROZEN.search(head[0]) else ''}{spelling[::-1]}.reverse)")]


def _conditions(focal: Focal, node: Node, by_line: dict[int, set[str]], chance: Random) -> Iterator[Rewrite]:
    """A condition's own `!` could be any method, so it is negated without that."""
    condition = node.child_by_field_name("condition")
    if condition is None or "defined? " in text(condition):
        return
    keyword = condition.prev_sibling
    has_elsif = any(each.type == "elsif" for each in node.children)
    unset, call = _idle_call(focal, by_line[condition.start_point.row], chance)
    # Both branches stay in the bytecode, even where a mutant makes the condition a constant.
    # Ruby 3.3 can compile `a || false && b` wrongly, so the condition goes into a ternary.
    start = f"(({unset} && {call}) || (("
    if keyword and keyword.type in _OPPOSITE and not has_elsif and "guard" not in node.type:
        yield [respell(keyword, _OPPOSITE[keyword.type]), *wrap(condition, start, f") ? {unset} : !{unset}))")]
    if node.type != "conditional" or not focal.source[node.start_byte - 1 : node.start_byte].isalnum():
        yield from [wrap(condition, start, f") ? !{unset} : {unset}))")] * IDLE_VERSIONS


def _renamed_locals(focal: Focal, body: Node, chance: Random) -> Iterator[Rewrite]:
    """Only a name whose every use is surely a local variable. The method's parameters can be seen from outside."""
    source = focal.function.text
    if _SEES_LOCALS.search(source) or _has_heredoc_outside(body):
        return
    if any(node.type in _OWN_SCOPES and node.is_named for node in walk(body)):
        return
    parameters = focal.function.node.child_by_field_name("parameters")
    uses: dict[str, list[Node]] = defaultdict(list)
    scopes: dict[str, list[Node]] = defaultdict(list)
    doubtful = set(re.findall(r"\w+", text(parameters)))
    for node in walk(body):
        parent, name = node.parent, text(node) if node.child_count == 0 else ""
        if node.type == "hash_key_symbol" and parent and parent.child_by_field_name("value") is None:
            doubtful.add(name)
        if node.type != "identifier" or parent is None or parent.child_by_field_name("method") == node:
            continue
        around = list(ancestors(node))
        if parent.type in ("keyword_parameter", "alias", "undef", "setter") or name.startswith("_"):
            doubtful.add(name)
        elif parent.type in (*_DECLARING, *_BLOCK_PARAMETERS) or (
            parent.type in ("assignment", "operator_assignment") and parent.child_by_field_name("left") == node
        ):
            scopes[name].append(_scope_of(around, body))
        elif not any(scope == body or scope in around for scope in scopes[name]):
            doubtful.add(name)
        uses[name].append(node)
    for name, nodes in uses.items():
        # Where the name is also a call's without a receiver, Ruby and the grammar may read that place differently.
        if name not in doubtful and not _is_called(name, body):
            yield rename(focal, nodes, chance)


def _scope_of(around: list[Node], body: Node) -> Node:
    return next((each for each in around if each.type in _BLOCKS and each.start_byte >= body.start_byte), body)


def _is_called(name: str, body: Node) -> bool:
    calls = (node for node in walk(body) if node.type == "call" and node.child_by_field_name("receiver") is None)
    return any(field_text(call, "method") == name for call in calls)


def _has_heredoc_outside(body: Node) -> bool:
    kinds = [node.type for node in walk(body.parent or body)]
    return kinds.count("heredoc_beginning") != kinds.count("heredoc_body") or any(
        each.type == "heredoc_body" for each in (body.parent or body).children
    )


def _idle_start(focal: Focal, body: Node, edits: Sequence[Edit], chance: Random) -> Iterator[Rewrite]:
    """The parts of the whole method and of all its mutants, in a place that no mutant removes."""
    is_endless = body.type != "body_statement"
    first = body if is_endless else next(iter(statements(body)), None)
    if first is None or first.type in ("rescue", "else", "ensure"):
        return
    parts = {*_BROUGHT_IN, *(f"(@ {each} @)" for each in (*_OPERATORS, *_OTHER_OPERATORS)), "!@", "-@"}
    parts |= {name for node in walk(body) for name in _name_of(node)}
    parts |= {name for edit in edits for name in _name_from(edit)}
    copies = sorted({copy for edit in edits for copy in _copies_of(focal, body, edit)})
    for _ in range(IDLE_VERSIONS):
        some = chance.sample(copies, min(len(copies), _MOST_COPIES))
        idle = _guarded(*_idle_call(focal, {*parts, *some}, chance), chance)
        yield wrap(body, f"({idle}", ")") if is_endless else [insert(first.start_byte, idle)]


def _idle_statement(focal: Focal, statement: Node, parts: Collection[str], chance: Random) -> Iterator[Rewrite]:
    """The parts of one line, for a test that looks at the text or the bytecode line by line."""
    before = focal.source[statement.start_byte - 1 : statement.start_byte]
    if statement.is_extra or not (before.isspace() or before in b"{|;"):
        return
    unset, call = _idle_call(focal, parts, chance)
    for _ in range(IDLE_VERSIONS):
        yield [insert(statement.start_byte, _guarded(unset, call, chance))]


def _idle_call(focal: Focal, parts: Collection[str], chance: Random) -> tuple[str, str]:
    """An instance variable that is nil, which the compiler cannot know, and a call for it to guard."""
    unset, chosen = f"@{new_name(focal, chance)}", chance.sample(sorted(parts), min(len(parts), _MOST_PARTS))
    # Some come twice, so that to count them tells nothing either.
    chosen += chance.sample(chosen, chance.randint(0, len(chosen) // 4))
    chance.shuffle(chosen)
    return unset, f"{new_name(focal, chance)}({', '.join(_UNSET.sub(unset, each) for each in chosen)})"


def _guarded(unset: str, call: str, chance: Random) -> str:
    return chance.choice((f"{call} if {unset}; ", f"{unset} && {call}; ", f"if {unset} then {call} end; "))


def _parts_by_line(focal: Focal, body: Node, edits: Sequence[Edit]) -> dict[int, set[str]]:
    """The names, operators and expressions of each line, as they are and as its mutants have them."""
    found: dict[int, set[str]] = defaultdict(set)
    for node in walk(body):
        parts, operator = found[node.start_point.row], field_text(node, "operator")
        parts.update(_name_of(node))
        if node.type == "unary" and operator in ("!", "-"):
            parts.add(f"{operator}@")
        elif _WITH_TWO_SIDES.fullmatch(operator) or node.type == "assignment":
            right = node.child_by_field_name("right")
            is_stored = right and "assignment" in node.type and _is_movable(right)
            parts.add(f"(@ {operator or '='} {text(right) if is_stored else '@'})")
    for edit in edits:
        parts = found[focal.source.count(b"\n", 0, edit.start)]
        parts.update(_name_from(edit), _copies_of(focal, body, edit))
        if _WITH_TWO_SIDES.fullmatch(edit.replacement):
            parts.add(f"(@ {edit.replacement} @)")
    return found


def _name_of(node: Node) -> Iterator[str]:
    if node.type == "identifier":
        yield f"self.{text(node)}()"
    elif node.type == "constant" or (node.type in (*_ATOMS, "string") and node.is_named and _is_movable(node)):
        yield text(node)


def _name_from(edit: Edit) -> Iterator[str]:
    """The name or the constant that a mutant brings in."""
    if edit.replacement in _BROUGHT_IN or re.fullmatch(r"\d[\d.]*", edit.replacement):
        yield edit.replacement
    elif re.fullmatch(r"[a-z]+\??", edit.replacement):
        yield f"self.{edit.replacement}()"


def _copies_of(focal: Focal, body: Node, edit: Edit) -> Iterator[str]:
    """The small expression that a mutant changes, both as it is and as changed."""
    node = body.named_descendant_for_byte_range(edit.start, edit.end)
    if node and node.type in (*_ATOMS, "string"):
        node = node.parent.parent if node.parent and node.parent.type == "argument_list" else node.parent
    if node and node.type in ("binary", "unary", "call", "element_reference", "range") and _is_movable(node):
        changed = spliced(focal.source, [(edit.start, edit.end, edit.replacement)], *node.byte_range)
        yield from (f"({text(node)})", f"({changed.decode(errors='replace').strip()})")


def _is_movable(node: Node) -> bool:
    spelling = text(node)
    if len(spelling) > _LONGEST_COPY or not spelling.isascii() or re.search(r"\n|\b(_\d|it)\b|defined\?", spelling):
        return False
    # Before its assignment a local variable reads as a call, and `size -1` or `list [0]` then as one with an argument.
    if re.search(r"\w\s+([-+*/%&<?:]+[^-+*/%&<?:=>\s]|\[)", spelling) and node.type != "string":
        return False
    return all(each.type in _MOVABLE for each in walk(node) if each.is_named)
