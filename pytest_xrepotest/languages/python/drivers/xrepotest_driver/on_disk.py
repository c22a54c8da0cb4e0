"""Runs one answer against a mutant that is on the disk, and writes its outcome."""

import os

from . import children
from .job import Job
from .outcomes import MutantOutcome
from .watching import Notes


def main(job: Job) -> None:
    report, process, own_id, leave = Notes(job.report), os.getpid(), os.getpid, os._exit

    def conclude(outcome: str) -> None:
        if own_id() == process:
            report.record("outcome", f'"{outcome}"')
            leave(0)

    children.invite(job)
    job.enter()
    from .comparing import Comparison
    from .session import run_pytest

    run_pytest(job, MutantOutcome(conclude), *([Comparison(job, None)] if job.original else []))
