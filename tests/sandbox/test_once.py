"""A failed install is remembered for a run, and for a while by a `Judge`."""

from contextlib import suppress

import pytest

from pytest_xrepotest.errors import InstallFailed
from pytest_xrepotest.sandbox import once


@pytest.mark.parametrize(("retries", "tried_at"), [(False, [0]), (True, [0, 10, 40, 160, 760, 1360])])
def test_the_waits_between_attempts_grow(monkeypatch, retries, tried_at):
    made, tried = once.OncePerKey(retries=retries), []

    def install():
        tried.append(once.time.monotonic())
        raise InstallFailed("no network")

    for now in range(0, 1500, 10):
        with monkeypatch.context() as patched, suppress(InstallFailed):
            patched.setattr(once.time, "monotonic", lambda now=now: now)
            made.get("layer", install)
    assert tried == tried_at
