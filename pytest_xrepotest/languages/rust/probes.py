"""Changes to the focal function that tie it to `drivers/probe.rs`."""

import re
from collections.abc import Mapping

from pytest_xrepotest.languages.kit.syntax import Splice, body_of, field_text, spliced, text, walk
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Focal

_LOOPS = ("loop_expression", "while_expression", "for_expression")


def entry_probe(focal: Focal, probe: str) -> Splice:
    """It adds no line, and works in every edition and without a prelude."""
    start = syntax.inside_start(body_of(focal.function.node))
    return start, start, f" extern crate {probe}; {probe}::enter(); ".encode()


def can_switch(focal: Focal) -> bool:
    """The compiler may run a `const fn` itself, and copies of a body need not agree on an `impl Trait`."""
    node = focal.function.node
    is_const = any("const" in text(child).split() for child in node.children if child.type == "function_modifiers")
    return not is_const and not re.search(r"\bimpl\b", field_text(node, "return_type"))


def switch(focal: Focal, versions: Mapping[int, Focal], probe: str) -> tuple[Splice, dict[int, range]]:
    """A body that holds a copy for each numbered version, and the lines that each copy takes."""
    body = body_of(focal.function.node)
    start = syntax.inside_start(body)
    arms = [f" extern crate {probe}; match {probe}::enter() {{\n".encode()]
    line = focal.source.count(b"\n", 0, start) + 2
    lines = {}
    for number, version in versions.items():
        arms.append(b"%d => { %s,\n" % (number, _counting_steps(version, probe)))
        lines[number] = range(line, line := line + arms[-1].count(b"\n"))
    arms.append(b"_ => { %s } }" % _counting_steps(focal, probe))
    return (start, body.end_byte, b"".join(arms)), lines


def _counting_steps(focal: Focal, probe: str) -> bytes:
    """The body from after its opening brace."""
    body = body_of(focal.function.node)
    start = syntax.inside_start(body)
    turns = (syntax.inside_start(body_of(node)) - start for node in walk(body) if node.type in _LOOPS)
    step = f" {probe}::step(); ".encode()
    return spliced(focal.source[start : body.end_byte], ((turn, turn, step) for turn in turns))
