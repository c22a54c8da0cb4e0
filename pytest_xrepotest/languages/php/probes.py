"""What is added to the focal function as PHP compiles it. No line moves, and the file on disk stays as it is."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, spliced, walk
from pytest_xrepotest.languages.php.syntax import BLOCKS, LOOPS, yields
from pytest_xrepotest.protocols import Focal, Function

Encoded = tuple[int, int, str, str]
_Insertion = tuple[int, bytes]

#: Each of a task's answers meets the same versions.
_VERSIONS_KEPT = 512
_KEYWORD = re.compile(rb"\b(?:for|foreach|while|function)\b")
_ENTER = rb"\XRepoTest\Probe::enter();"
_STEP = rb"\XRepoTest\Probe::step();"
_LEAVE = rb"catch (\Throwable $xrepotestError) { \XRepoTest\Probe::leave($xrepotestError); throw $xrepotestError; }"
_LEAVE_WITHOUT_VALUE = rb"\XRepoTest\Probe::leave();"
#: See drivers/src/Trial.php. The clean run cannot say which exceptions another process expects, so only errors count.
_TELL_DRIVER = (
    rb"\getenv('XREPOTEST_DRIVER') && \is_callable('posix_kill')"
    rb" && \posix_kill((int) \getenv('XREPOTEST_DRIVER'), \SIGUSR1);"
)
_WITHOUT_DRIVERS = {
    _ENTER: b"",
    _STEP: b"",
    _LEAVE: rb"catch (\Error $xrepotestError) { %s throw $xrepotestError; }" % _TELL_DRIVER,
    _LEAVE_WITHOUT_VALUE: _TELL_DRIVER,
}
_NEVER_RUN = "if (\\PHP_INT_SIZE < 0) {\necho 1;\n}"
_ANCHORED = frozenset(
    {"try_statement", "catch_clause", "finally_clause", "for_statement", "switch_statement", "match_expression"}
)


@dataclass(frozen=True)
class Probed:
    """A version of the function with its probes."""

    #: The number of bytes in the file before the function, and after it. All versions have the same.
    before: int
    after: int
    text: bytes
    #: What follows the file's last line.
    appendix: str = ""

    def in_file(self, source: bytes) -> bytes:
        return source[: self.before] + self.text + source[len(source) - self.after :] + self.appendix.encode()

    def for_any_process(self) -> "Probed":
        """A process that a test starts has none of the drivers, but its crash must not pass for a failed assertion."""
        text = self.text
        for probe, stand_in in _WITHOUT_DRIVERS.items():
            text = text.replace(probe, stand_in)
        return replace(self, text=text)

    @property
    def encoded(self) -> Encoded:
        """As the drivers take it."""
        return self.before, self.after, b64encode(self.text).decode(), self.appendix


def watched(focal: Focal, *, counts_steps: bool) -> Probed:
    """For a clean run. It also keeps PHP from crediting lines that did not run."""
    node = focal.function.node
    probed = _probed(node, focal.source, len(focal.source) - node.end_byte, True, counts_steps)
    return replace(probed, appendix=_appendix(focal))


def hidden_line(focal: Focal) -> int:
    """An executable line that never runs, or else one that the file lacks."""
    return len((focal.source + b" ").splitlines()) + 3


def budgeted(original: Focal, version: Focal) -> Probed:
    """For a trial."""
    return _probed(
        version.function.node, version.source, len(original.source) - original.function.node.end_byte, False, True
    )


def entry_line(function: Function) -> int:
    return body_of(function.node).start_point.row + 1


def _appendix(focal: Focal) -> str:
    *_, top, root = focal.function.node, *ancestors(focal.function.node)
    if root.has_error or b"?>" in focal.source or b"__halt_compiler" in focal.source.lower():
        return ""
    return f"\n \nnamespace {{ {_NEVER_RUN} }}" if top.type == "namespace_definition" else f"\n \n{_NEVER_RUN}"


@lru_cache(_VERSIONS_KEPT)
def _probed(function: Node, source: bytes, after: int, is_covered: bool, counts_steps: bool) -> Probed:
    body = body_of(function)
    insertions = [(body.start_byte + 1, _ENTER)]
    if counts_steps:
        inner = list(_loops_and_closures(body))
        insertions += (each for node in inner if node.type in LOOPS for each in _loop_step(node))
        # These come second, since a loop without braces can end where its function does.
        insertions += (each for node in (function, *inner) if node.type not in LOOPS for each in _exits(node))
    if is_covered:
        insertions += (each for node in walk(body) for each in _line_anchors(node))
    # Lines that an edit lost can follow the function, and reflection would tell that it ends early.
    lost_lines = source[function.end_byte : len(source) - after]
    insertions.append((body.end_byte - 1, lost_lines))
    splices = ((offset, offset, added) for offset, added in insertions)
    return Probed(function.start_byte, after, spliced(source, splices, *function.byte_range))


def _exits(function: Node) -> Iterator[_Insertion]:
    """Reports each exception that leaves the function. PHP throws the one for a missing value after the last line."""
    body = body_of(function)
    needs_value = field_text(function, "return_type").lower() not in ("", "void") and not yields(body)
    yield body.start_byte + 1, b"try {"
    yield body.end_byte - 1, b"{}}" + _LEAVE + (_LEAVE_WITHOUT_VALUE if needs_value else b"")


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


def _loops_and_closures(body: Node) -> Iterator[Node]:
    """This runs for each mutant, so it goes straight to their keywords. The last comes first."""
    for word in reversed(list(_KEYWORD.finditer((body.text or b"").lower()))):
        token = body.descendant_for_byte_range(body.start_byte + word.start(), body.start_byte + word.end())
        node = token.parent if token and not token.is_named else None
        if node and (node.type in LOOPS or node.type == "anonymous_function"):
            yield node


def _loop_step(loop: Node) -> Iterator[_Insertion]:
    # `for (...): ... endfor;` has no block, and `for (...);` no body.
    colon = next((child for child in loop.children if child.type == ":"), None)
    body = colon or loop.child_by_field_name("body") or loop.children[-1]
    if body.type in BLOCKS or colon:
        yield body.start_byte + 1, _STEP
    else:
        yield body.start_byte, b"{" + _STEP
        yield body.end_byte, b"}"
