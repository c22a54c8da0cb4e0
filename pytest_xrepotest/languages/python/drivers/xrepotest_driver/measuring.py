"""The focal function's lines and branches, from coverage.py."""

from __future__ import annotations

import ast
import json
import tempfile
from pathlib import Path

import coverage

from .focal import Focal

_AFTER_ENTRY = "test"


class Meter:
    def __init__(self, focal: Focal) -> None:
        self._focal = focal
        self._has_forgotten = False
        # All that needs the file system is done now, before a test can replace a part of it with a mock.
        self._copy = Path(tempfile.mkdtemp(prefix="xrepotest-")) / "focal.py"
        text = focal.alone(focal.original)
        self._copy.write_bytes(b"\xef\xbb\xbf" + text.encode() if "coding" not in text[:200] else focal.source)
        self._body_line = focal.node_in(ast.parse(text)).body[0].lineno
        self._tracing = _coverage(["*/" + "".join(_escaped(char) for char in Path(focal.path).name)])

    def start(self) -> None:
        self._tracing.start()

    def forget(self) -> None:
        """What has run so far does not count."""
        self._has_forgotten = True
        self._tracing.switch_context(_AFTER_ENTRY)

    def finish(self, entered: bool) -> str:
        """`LINE:RAN` for each executable line, and `LINE>TARGET:TAKEN` for each branch."""
        self._tracing.stop()
        traced = self._tracing.get_data()
        if self._has_forgotten:
            traced.set_query_context(_AFTER_ENTRY)
        own = range(self._focal.first_line, self._focal.last_line + 1)
        arcs = [arc for arc in traced.arcs(self._focal.path) or () if abs(arc[0]) in own and abs(arc[1]) in own]
        reporting, report = _coverage([]), self._copy.with_suffix(".json")
        reporting.get_data().add_arcs({str(self._copy): arcs})
        reporting.json_report([str(self._copy)], outfile=str(report))
        (found,) = json.loads(report.read_bytes())["files"].values()
        body = range(self._body_line, self._focal.last_line + 1)
        words = []
        for kind, ran in (("executed", 1), ("missing", 0)):
            words += [f"{line}:{ran}" for line in found[f"{kind}_lines"] if line in body]
            words += [f"{line}>{target}:{ran}" for line, target in found[f"{kind}_branches"] if line in body]
        # A body of a docstring alone has no executable line. Entering the function stands for one.
        return " ".join(words or [f"{self._focal.first_line}:{int(entered)}"])


def _coverage(include: list[str]) -> coverage.Coverage:
    tool = coverage.Coverage(data_file=None, config_file=False, branch=True, include=include or None)
    tool.set_option("run:disable_warnings", ["no-data-collected", "trace-changed", "already-imported"])
    # A `pragma: no cover` speaks of the repository's own tests.
    tool.clear_exclude()
    tool.set_option("report:partial_branches", [])
    return tool


def _escaped(char: str) -> str:
    return "?" if char in "[]*" else char
