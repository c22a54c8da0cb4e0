"""Reads the focal function without running anything: its lines and branches, and the versions of it that compile."""

from __future__ import annotations

import ast
import json
import os
import tempfile
import warnings
from pathlib import Path

import coverage
from coverage.python import PythonFileReporter

from .channel import Channel
from .focal import Focal, compiled
from .job import Job
from .serving import Server


def main(job: Job) -> None:
    warnings.simplefilter("ignore")
    channel = Channel(os.environ["XREPOTEST_CHANNEL"])
    kind, request = channel.connect()
    if kind == "serve":
        server = Server(channel, int(request))
        request = server.serve()
    job = job.with_request(request)
    source = bytes.fromhex(job.source)
    focal = Focal(source, job.start, job.end)
    if job.versions:
        found: object = [_compiles(focal, bytes.fromhex(each)) for each in job.versions]
    else:
        found = _outline(focal, source, job)
    channel.add(json.dumps(found))
    os._exit(0)


def _compiles(focal: Focal, function: bytes) -> bool:
    try:
        compiled(focal.alone(function), "focal.py")
    except (SyntaxError, ValueError):
        return False
    return True


def _outline(focal: Focal, source: bytes, job: Job) -> dict[str, object]:
    """What coverage.py finds in the body, and the lines and branches that it would credit for each of the jumps."""
    text = focal.alone(source[job.start : job.end])
    body = range(focal.node_in(ast.parse(text)).body[0].lineno, job.function[-1] + 1)
    copy = Path(tempfile.mkdtemp()) / "focal.py"
    copy.write_bytes(b"\xef\xbb\xbf" + text.encode() if "coding" not in text[:200] else source)
    tool = coverage.Coverage(data_file=None, config_file=False, branch=True)
    # A `pragma: no cover` speaks of the repository's own tests.
    tool.clear_exclude()
    file = PythonFileReporter(str(copy), tool)
    lines, exits = {line for line in file.lines() if line in body}, file.exit_counts()
    branches = {(start, end) for start, end in file.arcs() if start in body and exits.get(start, 0) > 1}

    def credit(start: int, end: int) -> list[object]:
        taken = {each for each in file.translate_arcs([(start, end)]) if each[0] != each[1]} & branches
        return [sorted(file.translate_lines([line for line in (start, end) if line > 0]) & lines), sorted(taken)]

    credits = [credit(start or end, end) for start, end in job.jumps]
    return {"lines": sorted(lines), "branches": sorted(branches), "credits": credits}
