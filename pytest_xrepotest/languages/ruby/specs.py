"""Finds the groups, examples and declarations in a file of specs, and cuts some of them out."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.ruby.syntax import METHODS, parse, statements

_GROUP = re.compile(r"[xf]?(describe|context|feature)|example_group")
_SHARED_GROUP = re.compile(r"shared_(examples|examples_for|context)")
_EXAMPLE = re.compile(r"[xf]?(it|its|specify|example|scenario)|focus")
#: What these hold runs later, if at all, so an example in there is data.
_DEFERRED = re.compile(
    r"(let|subject)!?|(prepend_|append_)?(before|after)|around|define(_\w+)?|matcher|lambda|proc|new|configure"
)
_REQUIRE = re.compile(r"""require(_relative)?[ (]+["']([\w./-]+)["']\)?""")
_FAILS = re.compile(r"(assert|refute|must|wont|verify|should_|expect[s_])|(raise|fail|flunk|throw|abort|exit!?)$")
_BODIES = ("program", "body_statement", "block_body", "then", "else")


def method_of(node: Node) -> str:
    """The name of what a node calls on `self` or on `RSpec`."""
    if node.type != "call" or field_text(node, "receiver") not in ("", "RSpec", "::RSpec"):
        return ""
    return field_text(node, "method")


def is_group(node: Node) -> bool:
    return _GROUP.fullmatch(method_of(node)) is not None and node.child_by_field_name("block") is not None


def is_shared_group(node: Node) -> bool:
    return _SHARED_GROUP.fullmatch(method_of(node)) is not None


def is_example(node: Node) -> bool:
    return _EXAMPLE.fullmatch(method_of(node)) is not None


def first_argument(call: Node) -> Node | None:
    arguments = call.child_by_field_name("arguments")
    return arguments.named_children[0] if arguments and arguments.named_children else None


def outermost(root: Node, wanted: Callable[[Node], bool]) -> Iterator[Node]:
    """Among what runs as soon as `root` does. A shared group runs only where it is included."""
    waiting = root.named_children[::-1]
    while waiting:
        node = waiting.pop()
        if wanted(node):
            yield node
        elif not _is_deferred(node):
            waiting.extend(node.named_children[::-1])


def shared_examples(root: Node) -> dict[Node, list[Node]]:
    """The examples of each shared group that any spec can include."""
    found = outermost(root, lambda node: is_shared_group(node) or is_group(node))
    return {group: examples for group in found if is_shared_group(group) and (examples := _examples_below(group))}


def without(source: bytes, root: Node, nodes: Iterable[Node]) -> bytes:
    """A line that held nothing else goes with them, and so does a heredoc that one of them opens."""
    cuts = [
        (each.start_byte, each.end_byte, b"" if each.parent and each.parent.type in _BODIES else b"nil")
        for each in nodes
    ]
    if cuts and b"<<" in source:
        parts = [node for node in walk(root) if node.type in ("heredoc_beginning", "heredoc_body")]
        openings, bodies = (
            [each for each in parts if each.type == f"heredoc_{kind}"] for kind in ("beginning", "body")
        )
        cuts += [
            (body.start_byte, body.end_byte, b"")
            for opening, body in zip(openings, bodies, strict=False)
            if any(start <= opening.start_byte < end <= body.start_byte for start, end, _ in cuts)
        ]
    for start, end, replacement in sorted(cuts, reverse=True):
        line_start, rest = source.rfind(b"\n", 0, start) + 1, re.compile(rb"[ \t]*(\r?\n)+").match(source, end)
        if rest and not replacement and not source[line_start:start].strip():
            source = source[:line_start] + source[rest.end() :]
        else:
            source = source[:start] + replacement + source[end:]
    return source


def declared_constants(code: str) -> list[tuple[int, str, str]]:
    """The line, the kind and the name of each that the code declares outside every class and module."""
    found = []
    for node in walk(parse(code.encode())):
        if node.is_named and node.type in ("class", "module", "assignment"):
            name = node.child_by_field_name("left" if node.type == "assignment" else "name")
            if (
                name
                and name.type == "constant"
                and not any(each.type in ("class", "module") for each in ancestors(node))
            ):
                found.append((node.start_point.row + 1, node.type, text(name)))
    return found


def leading_requires(code: str, path: str) -> list[str]:
    """The features that the file at `path` requires before it does anything else."""
    features = []
    for node in statements(parse(code.encode(errors="replace"))):
        if not (found := _REQUIRE.fullmatch(text(node))):
            break
        relative, feature = found.groups()
        features.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), feature)) if relative else feature)
    return features


def may_assert_without_rspec(code: str) -> bool:
    """Whether the code has a way to fail on purpose that does not pass through `expect` or `should`."""
    return any(
        node.type == "identifier" and _FAILS.match(text(node)) for node in walk(parse(code.encode(errors="replace")))
    )


def _examples_below(group: Node) -> list[Node]:
    found = outermost(group, lambda node: is_example(node) or is_shared_group(node))
    return [example for node in found for example in ([node] if is_example(node) else _examples_below(node))]


def _is_deferred(node: Node) -> bool:
    if node.type in (*METHODS, "lambda", "assignment") or is_shared_group(node):
        return True
    return node.type == "call" and _DEFERRED.fullmatch(field_text(node, "method")) is not None
