"""Rewrites a function without changing what it does, for mutants that a test could read on the disk."""

from pytest_xrepotest.languages.kit.syntax import spliced, walk
from pytest_xrepotest.languages.python.syntax import definition_in, statements
from pytest_xrepotest.protocols import Focal

#: No compiler drops it, and it binds no name.
_IDLE = b"[7919]"


def reformatted(focal: Focal) -> bytes:
    """The file, with other text and other bytecode for the function. A test of either then fails on every version."""
    source, body = focal.source, definition_in(focal.function.node).child_by_field_name("body")
    tokens = (each for each in walk(body or focal.function.node, skip=("string",)) if not each.is_named)
    added = {each.start_byte: b" " for each in tokens if _lead(source, each.start_byte).strip()}
    for first in statements(focal.function)[:1]:
        is_compound = any(each.type == "block" for each in walk(first))
        added[first.start_byte] = _IDLE + (b"\n" + _lead(source, first.start_byte) if is_compound else b"; ")
    return spliced(source, ((at, at, new) for at, new in added.items()))


def _lead(source: bytes, at: int) -> bytes:
    """What stands before a place on its line."""
    return source[source.rfind(b"\n", 0, at) + 1 : at]
