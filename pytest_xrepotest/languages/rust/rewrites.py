"""Changes to a Rust function's text that keep its behaviour, and keep it valid."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.rewrites import insert, new_name, rename, respell, wider_gaps, wrap
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, text, walk
from pytest_xrepotest.languages.rust import coverage, syntax
from pytest_xrepotest.protocols import Focal, Rewrite

# A macro may turn its arguments into text. The rest are types, patterns or other items.
_OPAQUE = (
    *("token_tree", "macro_definition", "attribute_item", "inner_attribute_item", "type_arguments", "array_type"),
    *("function_item", "enum_item", "impl_item", "struct_item", "const_item", "static_item", "trait_item", "mod_item"),
    *("use_declaration", "match_pattern", *syntax.COMMENTS),
)
_MUTANTS_TOKENS = (
    '+ - * / % += -= *= /= &= |= <<= >>= == != < <= > >= && || ! & | ^ << >> .. ..= true false 0 1 "" None'
)
# Where a name stands for a variable's value or place, and for nothing else.
_USES = (
    *("binary_expression", "unary_expression", "compound_assignment_expr", "assignment_expression", "arguments"),
    *("field_expression", "index_expression", "reference_expression", "range_expression", "call_expression"),
    *("tuple_expression", "array_expression", "parenthesized_expression", "type_cast_expression", "try_expression"),
    *("return_expression", "if_expression", "while_expression", "match_expression", "field_initializer", "block"),
    *("let_declaration", "for_expression", "match_arm"),
)


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    body = body_of(focal.function.node)
    nodes = list(walk(body, skip=_OPAQUE))
    yield [insert(syntax.inside_start(body), _idle_statement(focal, chance))]
    # An attribute macro may read the body's tokens in any way.
    if not coverage.is_under_macro(focal.function):
        yield from _renamed_locals(focal, nodes, chance)
        yield from (rewrite for node in nodes for rewrite in _respelled(node, chance))
    yield from wider_gaps(focal, chance, _OPAQUE)


def _idle_statement(focal: Focal, chance: Random) -> str:
    """The compiler drops it once it is parsed, so any tokens will do."""
    tokens = (
        node for node in walk(body_of(focal.function.node)) if node.type.endswith(("identifier", "integer_literal"))
    )
    words = list({*map(text, tokens), *_MUTANTS_TOKENS.split()})
    words += [str(int(word) + 1) for word in words if word.isascii() and word.isdigit()]
    return f" #[cfg(any())] {new_name(focal, chance)}!({' '.join(chance.sample(sorted(words), len(words)))});"


def _renamed_locals(focal: Focal, nodes: Sequence[Node], chance: Random) -> Iterator[Rewrite]:
    """Only a name that `let` or `for` binds first, and that the function holds nowhere but in plain uses of it."""
    names: dict[str, list[Node]] = {}
    for node in nodes:
        if node.type == "identifier":
            names.setdefault(text(node), []).append(node)
    for name, (first, *later) in names.items():
        scope = _scope_of(first)
        is_local = name[0].islower() and scope and all(each.start_byte in scope and _is_use(each) for each in later)
        if is_local and len(re.findall(rf"\b{re.escape(name)}\b", focal.function.text)) == 1 + len(later):
            yield rename(focal, [first, *later], chance)


def _scope_of(name: Node) -> range:
    binding = name.parent
    if binding is None or binding.child_by_field_name("pattern") != name:
        return range(0)
    if binding.type == "for_expression":
        return range(*body_of(binding).byte_range)
    if binding.type != "let_declaration" or syntax.attributes(binding):
        return range(0)
    return range(binding.end_byte, next(ancestors(binding)).end_byte)


def _is_use(name: Node) -> bool:
    return name.parent is not None and name.parent.type in _USES


def _respelled(node: Node, chance: Random) -> Iterator[Rewrite]:
    holder = node.parent.type if node.parent else ""
    if node.type == "integer_literal" and text(node).isdigit() and holder in _USES and holder != "field_expression":
        if holder != "field_initializer":
            value = int(text(node))
            yield [
                respell(
                    node, chance.choice([f"0_{value}", f"{value:#x}", f"{value:#o}"] if value < 128 else [f"0_{value}"])
                )
            ]
    elif node.type == "binary_expression":
        # On the left, a bracket could join the statement before. A mutant's operator may bind otherwise than this one.
        right = node.child_by_field_name("right")
        if right and right.type in ("identifier", "field_expression", "call_expression", "index_expression"):
            yield wrap(right, "(", ")")
    elif node.type in ("if_expression", "while_expression"):
        condition = node.child_by_field_name("condition")
        if condition and condition.type not in ("let_condition", "let_chain"):
            yield [
                insert(condition.start_byte, " ("),
                insert(condition.end_byte, chance.choice([") && true ", ") || false "])),
            ]
