"""What the local sandbox's tests need on the host. CI installs it, so there a lack is a failure."""

import os
import shutil

import pytest

from pytest_xrepotest.sandbox import bubblewrap


def require_on_host(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    if fault := bubblewrap.fault() or (missing and f"{', '.join(missing)} not on the PATH"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(fault)
