"""The focal function's lines and branches: coverage.py finds them, and says which of them the jumps cover."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import coverage

from .focal import Focal

_JUMP = re.compile(rb'^\{"jump": \[(-?\d{1,9}), (-?\d{1,9})\]\}$', re.MULTILINE)


def measured(focal: Focal, notes: bytes) -> dict[str, object]:
    """The report's record of coverage."""
    jumps = {(int(start), int(end)) for start, end in _JUMP.findall(notes)}
    text = focal.alone(focal.original)
    found = _report(
        b"\xef\xbb\xbf" + text.encode() if "coding" not in text[:200] else focal.source,
        [(start or end, end) for start, end in jumps],
    )
    body = range(focal.body_line, focal.last_line + 1)
    # After a long loop, only the lines that run are recorded, and not the jumps that led to them.
    late = {end for start, end in jumps if not start} - {end for start, end in jumps if start}
    ran, missed = ([line for line in found[key] if line in body] for key in ("executed_lines", "missing_lines"))
    taken, others = (
        [jump for jump in found[key] if jump[0] in body] for key in ("executed_branches", "missing_branches")
    )
    if not ran + missed:
        # A body of a docstring alone has no executable line. Entering the function stands for one.
        (ran if b'{"entered": true}' in notes else missed).append(focal.first_line)
    assumed = [[line, target] for line, target in others if target in late and line in ran]
    return {"executable": ran + missed, "ran": ran, "branches": taken + others, "taken": taken + assumed}


def _report(source: bytes, jumps: list[tuple[int, int]]) -> dict[str, Any]:
    copy = Path(tempfile.mkdtemp(prefix="xrepotest-")) / "focal.py"
    copy.write_bytes(source)
    tool = coverage.Coverage(data_file=None, config_file=False, branch=True)
    # A `pragma: no cover` speaks of the repository's own tests.
    tool.clear_exclude()
    tool.set_option("report:partial_branches", [])
    tool.get_data().add_arcs({str(copy): jumps})
    tool.json_report([str(copy)], outfile=str(copy.with_suffix(".json")))
    (found,) = json.loads(copy.with_suffix(".json").read_bytes())["files"].values()
    return dict(found)
