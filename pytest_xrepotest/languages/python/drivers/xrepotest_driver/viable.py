"""Prints the ids of the mutants that compile."""

import warnings
from contextlib import suppress

from .focal import Focal
from .job import Job


def main(job: Job) -> None:
    focal = Focal(job)
    warnings.simplefilter("ignore")
    for name, function in job.read_edits():
        with suppress(SyntaxError, ValueError):
            compile(focal.alone(function), job.focal, "exec", dont_inherit=True)
            print(name)
