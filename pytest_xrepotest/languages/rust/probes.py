"""Changes to the focal function that tie it to `drivers/probe`."""

import re
import secrets
from collections.abc import Mapping

from pytest_xrepotest.languages.kit.syntax import Splice, body_of, field_text, spliced, text, walk
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Focal

_LOOPS = ("loop_expression", "while_expression", "for_expression")
_READS_A_FILE = re.compile(r"include_(str|bytes)")
_READS_DATA = re.compile(r'include_(str|bytes)!\("(?![^"]*\.rs\b)[\w./ -]*"\)')


def entry_probe(focal: Focal, probe: str) -> Splice:
    """It adds no line, and works in every edition and without a prelude."""
    start = syntax.inside_start(body_of(focal.function.node))
    return start, start, f" extern crate {probe}; {probe}::enter(); ".encode()


def can_switch(focal: Focal) -> bool:
    """The compiler may run a `const fn` itself, and copies of a body need not agree on an `impl Trait`."""
    node = focal.function.node
    is_const = any("const" in text(child).split() for child in node.children if child.type == "function_modifiers")
    return not is_const and not re.search(r"\bimpl\b", field_text(node, "return_type"))


def switch(
    focal: Focal, versions: Mapping[int, Focal], probe: str, default: int | None = None
) -> tuple[Splice, dict[int, range]]:
    """A body that holds a copy for each numbered version, and the lines that each copy takes.

    The `default` runs where no version is switched on. Without one, the program aborts there.
    """
    body = body_of(focal.function.node)
    start = syntax.inside_start(body)
    arms = [f" extern crate {probe}; match {probe}::enter() {{\n".encode()]
    line = focal.source.count(b"\n", 0, start) + 2
    lines = {}
    for number, version in sorted(versions.items()):
        pattern = b"0 | %d" % number if number == default else b"%d" % number
        arms.append(b"%s => { %s,\n" % (pattern, _counting_steps(version, probe)))
        lines[number] = range(line, line := line + arms[-1].count(b"\n"))
    arms.append(f"_ => {probe}::refuse() }} }}".encode())
    return (start, body.end_byte, b"".join(arms)), lines


def padding(focal: Focal, probe: str) -> Splice:
    """An entry probe of a random length, so that the machine code of no two builds is the same."""
    start = syntax.inside_start(body_of(focal.function.node))
    return start, start, _padded_entry(probe)


def hidden(version: Focal, shown: bytes, probe: str, path: str) -> tuple[Splice, bytes]:
    """A body that reads as the one in the file `shown` and runs as the version's, and the content for `path`."""
    start, end = body_of(version.function.node).byte_range
    seen = shown[start : len(shown) - len(version.source) + end]
    opening, closing = b"{%s #[cfg(any())] " % _padded_entry(probe), f' {probe}::include!("{path}") }}'.encode()
    return (start, end, opening + seen + closing), version.source[start:end]


def may_read_source(code: str) -> bool:
    """Whether an answer may take a Rust file's text into its program when it is compiled."""
    return bool(_READS_A_FILE.search(_READS_DATA.sub("", code)))


def _padded_entry(probe: str) -> bytes:
    return (f" extern crate {probe}; {probe}::enter(); " + f"{probe}::step(); " * secrets.randbelow(64)).encode()


def _counting_steps(focal: Focal, probe: str) -> bytes:
    """The body from after its opening brace."""
    body = body_of(focal.function.node)
    start = syntax.inside_start(body)
    turns = (syntax.inside_start(body_of(node)) - start for node in walk(body) if node.type in _LOOPS)
    step = f" {probe}::step(); ".encode()
    return spliced(focal.source[start : body.end_byte], ((turn, turn, step) for turn in turns))
