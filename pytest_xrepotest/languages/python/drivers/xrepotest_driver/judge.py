"""Runs one answer. Each line of the report is written as soon as it is known, so that it outlives a crash."""

from __future__ import annotations

import gc
import json
import os
import sys
import traceback
from functools import partial
from pathlib import Path

from . import children, processes
from .focal import Focal
from .job import Job
from .measuring import measured
from .outcomes import Tally
from .watching import Credit, Notes, watch_function


def main(job: Job) -> None:
    report = Notes(job.report)
    try:
        for file in map(Path, [job.answer, job.focal] if job.is_rewritten else [job.answer]):
            compile(file.read_bytes(), file.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        report.record("syntax_error")
        sys.exit("".join(traceback.format_exception_only(type(error), error)))
    report.record("compiled")
    focal = Focal(job)
    # A collection in the child would copy every page that it looks at.
    gc.freeze()
    child = processes.start(partial(_test, job, focal, report))
    status = processes.wait(child, job.timeout)
    report.add(json.dumps(measured(focal, Path(job.report).read_bytes())))
    os._exit(status)


def _test(job: Job, focal: Focal, report: Notes) -> int:
    process, own_id, modules = os.getpid(), os.getpid, sys.modules
    # Code that finds it loaded may act otherwise, and the repository may have its own.
    for name in [each for each in modules if each.partition(".")[0] == "coverage"]:
        del modules[name]
    job.enter()
    from .session import Phases, run_pytest

    credit, tally = Credit(job.answer), Tally()
    plugins = [tally, Phases(credit), *_comparison(job, focal)]
    if job.without_jit:
        from .jit import turn_off

        turn_off()
    children.invite(job, report, focal.target)
    watch_function(focal.target, credit, report)
    try:
        return run_pytest(job, *plugins)
    finally:
        if own_id() == process and (counts := tally.counts()):
            report.record("tally", counts)
        if "numba" in modules:
            report.record("jit")


def _comparison(job: Job, focal: Focal) -> list[object]:
    if not job.original:
        return []
    from .comparing import Comparison
    from .recorder import CallRecorder

    return [Comparison(job, CallRecorder(job, focal))]
