"""Lets the Python processes that a test starts import the repository, and watches them as the test's own is."""

from __future__ import annotations

import marshal
import os
import sys

from .channel import Channel, FileNotes
from .watching import Credit, Errors, Target, watch_function, watch_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .job import Job

VARIABLE = "XREPOTEST_PYTHON_JOB"
_STARTUP = f"{__file__.rsplit('/', 2)[0]}/startup"


def invite(job: Job, watched: str = "", notes: str = "") -> None:
    """Prepares for child processes. They report on the `function`, its `errors` or the `repository`, to that path."""
    # Our image looks for this file too, which reaches a process that gets none of these variables.
    path = f"{job.out}/python-job"
    folders = [*job.import_folders, *job.siblings]
    with open(path, "wb") as file:  # noqa: PTH123
        marshal.dump((folders, job.repository, watched, notes, (job.focal, *job.function)), file)
    others = [each for each in os.environ.get("PYTHONPATH", "").split(":") if each not in ("", _STARTUP)]
    os.environ.update({VARIABLE: path, "PYTHONPATH": ":".join([_STARTUP, *others])})


def join(path: str) -> None:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            # A test can write the file, so the builder must never follow it.
            if os.fstat(file.fileno()).st_uid != os.getuid():
                return
            folders, repository, watched, notes, target = marshal.load(file)
    except OSError:
        return
    sys.path += [folder for folder in folders if folder not in sys.path]
    if watched == "function":
        watch_function(Target(*target), Credit(is_testing=True), Channel(notes))
    elif watched == "errors":
        errors = Errors(Target(*target), "")
        errors.notes = FileNotes(notes)
        errors.steps.start()
    elif watched == "repository":
        watch_repository(repository, Credit(is_testing=True), FileNotes(notes))
