"""The focal function's lines and branches: coverage.py finds them, and says which of them the jumps cover."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import coverage

from .focal import Focal

_JUMP = re.compile(rb"^jump (-?\d{1,9}) (-?\d{1,9})$", re.MULTILINE)


def measured(focal: Focal, notes: bytes) -> str:
    """`LINE:RAN` for each executable line, and `LINE>TARGET:TAKEN` for each branch."""
    jumps = {(int(start), int(end)) for start, end in _JUMP.findall(notes)}
    text = focal.alone(focal.original)
    found = _report(
        b"\xef\xbb\xbf" + text.encode() if "coding" not in text[:200] else focal.source,
        [(start or end, end) for start, end in jumps],
    )
    body = range(focal.body_line, focal.last_line + 1)
    # Only the jump is unknown for a line that first ran after a long loop.
    late = {end for start, end in jumps if not start} - {end for start, end in jumps if start}
    words = []
    for kind, ran in (("executed", True), ("missing", False)):
        words += [f"{line}:{ran:d}" for line in found[f"{kind}_lines"] if line in body]
        for line, target in found[f"{kind}_branches"]:
            if line in body:
                words.append(f"{line}>{target}:{ran or (target in late and line in found['executed_lines']):d}")
    # A body of a docstring alone has no executable line. Entering the function stands for one.
    is_entered = b"entered" in notes.split(b"\n")
    return " ".join(words or [f"{focal.first_line}:{is_entered:d}"])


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
