"""Lets the Python processes that a test starts import the repository, and watches them as the test's own is."""

from __future__ import annotations

import marshal
import os
import sys

from .watching import Credit, Notes, Target, watch_function, watch_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .job import Job

VARIABLE = "XREPOTEST_PYTHON_JOB"
_STARTUP = f"{__file__.rsplit('/', 2)[0]}/startup"


def invite(job: Job, notes: Notes | None = None, target: Target | None = None) -> None:
    """Prepares for child processes. With `notes`, they report on the target, or else on the whole repository."""
    # Our image looks for this file too, which reaches a process that gets none of these variables.
    path = f"{job.report.rpartition('/')[0]}/python-job"
    folders = [*job.import_folders, *job.siblings]
    with open(path, "wb") as file:  # noqa: PTH123
        marshal.dump((folders, job.repository, notes.path if notes else "", target.fields if target else ()), file)
    others = [each for each in os.environ.get("PYTHONPATH", "").split(":") if each not in ("", _STARTUP)]
    os.environ.update({VARIABLE: path, "PYTHONPATH": ":".join([_STARTUP, *others])})


def join(path: str) -> None:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            # A test can write the file, so the builder must never follow it.
            if os.fstat(file.fileno()).st_uid != os.getuid():
                return
            folders, repository, notes, target = marshal.load(file)
    except OSError:
        return
    sys.path += [folder for folder in folders if folder not in sys.path]
    if target:
        watch_function(Target(*target), Credit(is_testing=True), Notes(notes))
    elif notes:
        watch_repository(repository, Credit(is_testing=True), Notes(notes))
