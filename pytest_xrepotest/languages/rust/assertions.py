"""Tells from its tokens whether an answer makes an assertion. libtest counts none."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Focal

_ASSERTS = re.compile(r"(debug_|prop_)?assert\w*|panic|unreachable|(unwrap|expect)(_err)?")
# The standard library's functions and macros that tests commonly call, and that check nothing.
_HARMLESS = frozenset(
    """
    print println eprint eprintln dbg format write writeln vec matches concat stringify catch_unwind black_box drop
    new from default with_capacity clone into to_string to_owned to_vec as_str as_ref as_bytes iter into_iter chars
    collect len is_empty push push_str insert map for_each count ok err is_ok is_err is_some is_none repeat parse
    unwrap_or unwrap_or_default set_hook take_hook
    """.split()  # noqa: SIM905
)
_PLAIN_MARK = re.compile(r"#!?\[(cfg\(test\)|test|ignore|derive\(|allow\(|inline)")
_UNREAD = (*syntax.COMMENTS, "string_literal", "raw_string_literal", "attribute_item", "inner_attribute_item")


def makes_any(code: str, focal: Focal) -> bool | None:
    """None if the answer may leave that to a helper, to an attribute or to the value that a test returns."""
    root = syntax.parse(code.encode(errors="replace"))
    nodes = list(walk(root))
    own = {field_text(node, "name") for node in nodes if node.type in ("function_item", "macro_definition")}
    called = set(_called(root)) - own
    if any(map(_ASSERTS.fullmatch, called)):
        return True
    marks = ("".join(text(node).split()) for node in nodes if node.type.endswith("attribute_item"))
    returns = any(syntax.is_test(node) and node.child_by_field_name("return_type") for node in nodes)
    if root.has_error or returns or not all(map(_PLAIN_MARK.match, marks)):
        return None
    unknown = {name for name in called - _HARMLESS if not name[0].isupper()} - {focal.function.name}
    return None if unknown and unknown - _functions_beside(focal) else False


def _called(root: Node) -> Iterator[str]:
    """The names before a bracket or a `!`, in the arguments of macros too. A generic call gives its name as well."""
    tokens = [node for node in walk(root, skip=_UNREAD) if not node.child_count]
    for name, following, third in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_call = following.type in ("(", "!") or (following.type, third.type) == ("::", "<")
        if is_call and name.type in ("identifier", "field_identifier"):
            yield text(name)


def _functions_beside(focal: Focal) -> set[str]:
    """Those in the focal file that are not for tests."""
    root = [focal.function.node, *ancestors(focal.function.node)][-1]
    for_tests = [range(*item.byte_range) for item in syntax.inline_tests(root)]
    functions = (node for node in walk(root, skip=("block",)) if node.type == "function_item")
    return {field_text(node, "name") for node in functions if not any(node.start_byte in each for each in for_tests)}
