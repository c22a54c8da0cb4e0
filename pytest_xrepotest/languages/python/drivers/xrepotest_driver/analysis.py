"""Reads the focal function without running anything: its lines and branches, and the versions of it that compile."""

from __future__ import annotations

import ast
import json
import os
import tempfile
import warnings
from collections import defaultdict
from itertools import product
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
    """What coverage.py finds in the body, and the statement or branches that it would credit for a line or a jump."""
    text = focal.alone(source[job.start : job.end])
    node, whole = focal.node_in(ast.parse(text)), range(job.function[1], job.function[-1] + 1)
    body = range(node.body[0].lineno, whole.stop)
    copy = Path(tempfile.mkdtemp()) / "focal.py"
    copy.write_bytes(b"\xef\xbb\xbf" + text.encode() if "coding" not in text[:200] else source)
    tool = coverage.Coverage(data_file=None, config_file=False, branch=True)
    # A `pragma: no cover` speaks of the repository's own tests.
    tool.clear_exclude()
    file = PythonFileReporter(str(copy), tool)
    lines, exits = {line for line in file.lines() if line in body}, file.exit_counts()
    # A body on the line of its `def` cannot branch. That line's second exit belongs to the code around it.
    forks = {line for line in body if line > node.lineno and exits.get(line, 0) > 1}
    branches = {(start, end) for start, end in file.arcs() if start in forks}
    spans = defaultdict(list)
    for line in whole:
        spans[min(file.translate_lines([line]))].append(line)
    # The way out of a `with` block leads through its head.
    blocks = (each for each in ast.walk(node) if isinstance(each, (ast.With, ast.AsyncWith)))
    heads = [line for each in blocks for line in range(each.lineno, each.body[0].lineno + 1)]
    jumps = {
        jump
        for start, end in branches
        for jump in product(spans[start], [*heads, *(line if end > 0 else -line for line in spans[abs(end)])])
    }
    # As in coverage.py's reports, the first pass finds each statement's first line, and the second leaves a `with`.
    taken = ((jump, each) for jump in jumps for each in file.translate_arcs(file.translate_arcs([jump])))
    return {
        "statements": [[line, spans[line]] for line in sorted(lines)],
        "branches": sorted(branches),
        "credits": sorted(each for each in taken if each[1] in branches),
    }
