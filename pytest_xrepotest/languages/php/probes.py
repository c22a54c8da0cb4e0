"""What is added to the focal function as PHP compiles it. No line moves, and the file on disk stays as it is."""

from base64 import b64encode
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import body_of, parts, spliced, walk
from pytest_xrepotest.languages.php.syntax import BLOCKS, LOOPS
from pytest_xrepotest.protocols import Focal, Function

_Splice = tuple[int, int, bytes]
_Insertion = tuple[int, bytes]

_ENTER = rb"\XRepoTest\Probe::enter();"
_STEP = rb"\XRepoTest\Probe::step();"
_ANCHORED = frozenset(
    {"try_statement", "catch_clause", "finally_clause", "for_statement", "switch_statement", "match_expression"}
)


def watched(function: Function) -> list[_Splice]:
    """Reports that the function was entered, and keeps PHP from crediting lines that did not run."""
    body = body_of(function.node)
    insertions = [(body.start_byte + 1, _ENTER), *(each for node in walk(body) for each in _line_anchors(node))]
    return [(offset, offset, added) for offset, added in insertions]


def budgeted(original: Function, version: Focal) -> list[tuple[int, int, str]]:
    """Puts a version of the function in place of the original, with a step for each call and each turn of a loop."""
    node, body = version.function.node, body_of(version.function.node)
    insertions = [(body.start_byte + 1, _STEP), *(each for loop in _loops(body) for each in _loop_step(loop))]
    text = spliced(version.source, ((offset, offset, added) for offset, added in insertions), *node.byte_range)
    # Lines that an edit lost are put back after it, which can be after the function.
    lost_lines = original.end_line - version.function.end_line
    return encoded([(*original.node.byte_range, text + b"\n" * lost_lines)])


def encoded(splices: Iterable[_Splice]) -> list[tuple[int, int, str]]:
    """In source order and in base 64, as the drivers take them."""
    return [(start, end, b64encode(new).decode()) for start, end, new in sorted(splices, key=lambda each: each[0])]


def _line_anchors(node: Node) -> Iterator[_Insertion]:
    """PHP gives the opcodes that follow a block or a `match` the line of the last thing in it, run or not.

    So something idle is put last, on the line of the closing brace.
    """
    body = node.child_by_field_name("body") if node.type in _ANCHORED else None
    if body is None or body.children[-1].type != "}" or not (inner := parts(body)):
        return
    if node.type != "match_expression":
        yield body.end_byte - 1, b"{}"
    elif value := inner[-1].child_by_field_name("return_expression"):
        yield value.start_byte, b"true ? ("
        # The arm's trailing comma becomes an array's.
        yield value.end_byte, b") : [0"
        yield body.end_byte - 1, b"][0]"


def _loops(body: Node) -> Iterator[Node]:
    """This runs for each mutant, so it does not look into simple statements unless they hold a closure."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.type in LOOPS:
            yield node
        waiting.extend(child for child in node.named_children if _may_loop(child.text or b""))


def _may_loop(code: bytes) -> bool:
    return b"for" in code.lower() or b"while" in code.lower()


def _loop_step(loop: Node) -> Iterator[_Insertion]:
    # `for (...): ... endfor;` has no block, and `for (...);` no body.
    colon = next((child for child in loop.children if child.type == ":"), None)
    body = colon or loop.child_by_field_name("body") or loop.children[-1]
    if body.type in BLOCKS or colon:
        yield body.start_byte + 1, _STEP
    else:
        yield body.start_byte, b"{" + _STEP
        yield body.end_byte, b"}"
