"""What some tests need besides Python. Without it they skip, but CI provides it all, so there they fail."""

import functools
import os
import re
import shutil

import pytest

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.sandbox.docker import engine
from pytest_xrepotest.sandbox.local import bubblewrap

LACKING = "for lack of "
_NO_GIT = re.compile(r"No such file or directory: 'git'|needs the `git` command")


def require(*names):
    """Each is `Docker`, `bubblewrap`, or a program on the PATH."""
    if missing := [name for name in names if not _is_there(name)]:
        if os.environ.get("CI"):
            pytest.fail(f"CI is set, so this test may not skip {LACKING}{missing[0]}", pytrace=False)
        pytest.skip(LACKING + missing[0])


def skip_if_git_was_missed(report):
    """A great many tests reach git through the product, so they are known by how they fail, not by a mark."""
    if report.failed and not (_is_there("git") or os.environ.get("CI")) and _NO_GIT.search(report.longreprtext):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"Skipped: {LACKING}git")
    return report


def require_on_host(*programs):
    """For the local sandbox."""
    require("bubblewrap", *programs)


def chromium():
    name = "chromium-browser" if _is_there("chromium-browser") else "chromium"
    require(name)
    return shutil.which(name)


@functools.cache
def _is_there(name):
    if name == "bubblewrap":
        return bubblewrap.fault() is None
    if name == "Docker":
        try:
            engine.connect().close()
        except SandboxError:
            return False
        return True
    return shutil.which(name) is not None
