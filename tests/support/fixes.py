"""A small Python repository with a real history: a bug, and then its fix with a test."""

from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import changed
from tests.support.cases import write_jsonl
from tests.support.shops import commit_all, git, write_files

SOURCE = b"def total(prices):\n    return sum(prices[1:])\n\n\ndef count(prices):\n    return len(prices)\n"
FIXED = SOURCE.replace(b"[1:]", b"")
OLD_TEST = b"import till\n\n\ndef test_count():\n    assert till.count([1, 2]) == 2\n"
NEW_TEST = b"\n\ndef test_hidden_total():\n    assert till.total([4000, 321]) == 4321\n"
BASE = {"till.py": SOURCE, "tests/test_till.py": OLD_TEST, ".gitignore": b"*.log\n"}


def diff_of(changes):
    return make_diff(BASE, changed(BASE, changes))


def history(folder):
    """The task's record. The work tree is left at the fix."""
    base = commit_all(write_files(folder, BASE))
    commit_all(write_files(folder, {"till.py": FIXED, "tests/test_till.py": OLD_TEST + NEW_TEST}))
    return {
        "instance_id": "till-1",
        "repo_url": folder.name,
        "base_commit": base,
        "task_description": "The total leaves out the first price",
        "gold_patch": git(folder, "diff", base, "HEAD") + "\n",
    }


def task_file(folder, **changes):
    return write_jsonl(folder / "fixes.jsonl", [{**history(folder / "till"), **changes}])
