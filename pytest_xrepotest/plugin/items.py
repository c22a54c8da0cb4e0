"""The test that every task becomes. This module is collected under a name of its own, from no folder."""

import pytest

from pytest_xrepotest.plugin.fixtures import WORKING, verdict
from pytest_xrepotest.records import Verdict

# Defined here as well, so that a project's own fixture of this name cannot take its place.
__all__ = ["verdict"]


def test_task(request: pytest.FixtureRequest, verdict: Verdict) -> None:
    if shortfall := request.config.stash[WORKING].shortfall(verdict):
        pytest.fail(shortfall, pytrace=False)
