"""Runs one answer against a mutant that is on the disk, and writes its fate."""

import os

from . import children
from .job import Job
from .outcomes import Fate
from .watching import Notes


def main(job: Job) -> None:
    report, process, own_id, leave = Notes(job.report), os.getpid(), os.getpid, os._exit

    def conclude(fate: str) -> None:
        if own_id() == process:
            report.add(f"mutant {fate}")
            leave(0)

    children.invite(job)
    job.enter()
    from .comparing import Comparison
    from .session import run_pytest

    run_pytest(job, Fate(conclude), *([Comparison(job, None)] if job.original else []))
