"""What the sandbox's Python and coverage.py say of a function. No answer changes it, so it is asked only once."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.languages.python.command import Commands
from pytest_xrepotest.languages.python.syntax import definition_in
from pytest_xrepotest.protocols import Evidence, Focal, Sandbox
from pytest_xrepotest.store.digests import digest

#: From one line to another. Entering and leaving are jumps from and to a negative line, and 0 is an unknown start.
Jump = tuple[int, int]
_SECONDS = 120
_FUNCTIONS_KEPT = 64
_FORGED = "the test reported a line that cannot have run"


class _Outline(NamedTuple):
    #: The lines of each statement, by its first.
    statements: dict[int, list[int]]
    branches: list[Jump]
    #: Each jump that takes a branch, with that branch.
    credits: list[tuple[Jump, Jump]]


def function_fields(focal: Focal) -> dict[str, object]:
    function = focal.function
    name, def_line = unicodedata.normalize("NFKC", function.name), definition_in(function.node).start_point.row + 1
    place = [name, function.start_line, def_line, function.end_line]
    return {"start": function.node.start_byte, "end": function.node.end_byte, "function": place}


class Analysis:
    def __init__(self, sandbox: Sandbox, commands: Commands) -> None:
        self._sandbox = sandbox
        self._driver = commands.driver("analysis", None, {}, serves=True)
        self._outlines: dict[tuple[bytes, int], _Outline] = {}

    def compiles(self, focal: Focal, versions: Sequence[bytes]) -> list[bool]:
        return list(self._ask(focal, {"versions": [each.hex() for each in versions]})) if versions else []

    def with_coverage(self, evidence: Evidence, focal: Focal, reported: Iterable[Any]) -> Evidence:
        function = focal.function
        pairs = (each for each in reported if isinstance(each, list) and [*map(type, each)] == [int, int])
        jumps = {(start, end) for start, end in pairs}
        # The driver reports no line outside of the function, so all of those are hidden lines that must be missed.
        if any(line and not function.start_line <= abs(line) <= function.end_line for jump in jumps for line in jump):
            return replace(evidence, tampered=evidence.tampered or _FORGED)
        outline = self.outline(focal)
        met, made = {line for jump in jumps for line in jump}, {(start or end, end) for start, end in jumps}
        ran = {first for first, lines in outline.statements.items() if not met.isdisjoint(lines)}
        taken = {branch for jump, branch in outline.credits if jump in made}
        # After a long loop, only the lines that run are recorded, and not the jumps that led to them.
        late = {end for start, end in jumps if not start} - {end for start, end in jumps if start}
        branches = {jump: jump in taken or (jump[1] in late and jump[0] in ran) for jump in outline.branches}
        # A body of a docstring alone has no executable line. Entering the function stands for one.
        lines = {line: line in ran for line in outline.statements} or {function.start_line: evidence.invoked}
        return replace(evidence, lines=lines, branches=branches)

    def outline(self, focal: Focal) -> _Outline:
        """Asked for before an answer is written, it is kept for other sandboxes too."""
        key = focal.source, focal.function.node.start_byte
        if key not in self._outlines:
            name = digest("outline", focal.source.hex(), key[1])
            if kept := self._sandbox.recall(name):
                found = json.loads(kept)
            else:
                found = self._ask(focal, {})
                self._sandbox.remember(name, lambda: json.dumps(found).encode())
            credits = [(tuple(jump), tuple(branch)) for jump, branch in found["credits"]]
            self._outlines[key] = _Outline(dict(found["statements"]), [*map(tuple, found["branches"])], credits)
            if len(self._outlines) > _FUNCTIONS_KEPT:
                del self._outlines[next(iter(self._outlines))]
        return self._outlines[key]

    def _ask(self, focal: Focal, job: Mapping[str, object]) -> Any:
        request = json.dumps({**function_fields(focal), "source": focal.source.hex(), **job})
        driven = self._sandbox.drive(self._driver, request, timeout=_SECONDS)
        require_success(driven.run, f"cannot analyse {focal.path}")
        try:
            return json.loads(driven.report)
        except ValueError as error:
            raise HarnessError(f"cannot analyse {focal.path}: {driven.run.output}") from error
