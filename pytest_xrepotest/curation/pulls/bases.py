"""Finds the commit before a raw task's fix. gemini-cli's harvester records the merge itself in its place."""

import re

from pytest_xrepotest.curation.pulls.clones import Clone
from pytest_xrepotest.curation.pulls.records import Dropped, RawTask

#: That harvester lists only the first page of a pull request's files.
_FILES_ON_A_PAGE = 30
_MOST_REBASED_COMMITS = 100
_CHANGED_LINE = re.compile(r"^(?!(?:\+\+\+|---) (?:\"?[ab]/|/dev/null))([+-].*?)\s*$", re.MULTILINE)


def base_and_fix(task: RawTask, clone: Clone) -> tuple[str, str | None]:
    """The fix is None where the history does not hold it, and only the task's diff tells of it."""
    if not (named := clone.resolve(task.base_commit)):
        raise Dropped("base", f"the repository has no commit {task.base_commit}")
    if task.fix_commit:
        return named, task.fix_commit
    files, lines = set(task.changed_files), set(_CHANGED_LINE.findall(task.gold_patch))
    is_cut_short = len(files) >= _FILES_ON_A_PAGE
    misfits: dict[str, int] = {}
    for earlier in clone.log("--first-parent", "--skip=1", f"--max-count={_MOST_REBASED_COMMITS}", named):
        changed = set(clone.changed(earlier.id, named))
        if not (is_cut_short or changed <= files):
            break
        found = set(_CHANGED_LINE.findall(clone.diff(earlier.id, named))) if files <= changed else set()
        # Two programs can cut one change into slightly different lines.
        if lines and len(lines & found) >= 0.9 * len(lines):
            misfits[earlier.id] = len(lines ^ found)
            if is_cut_short or lines == found:
                break
    return (min(misfits, key=misfits.__getitem__), named) if misfits else (named, None)
