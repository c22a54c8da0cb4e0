"""A slow step shows that it is alive on a terminal, and writes nothing to a log."""

import io
import threading

import pytest

from pytest_xrepotest.sandbox import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_heartbeat_is_drawn_only_on_a_terminal(monkeypatch, is_terminal):
    screen, beats = io.StringIO(), threading.Semaphore(0)
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.1)
    with progress.heartbeat("installing", lambda: beats.release() or "counting  beads"):
        assert beats.acquire(timeout=60) and beats.acquire(timeout=60)
    if is_terminal:
        assert "installing: 00:" in screen.getvalue() and "counting beads" in screen.getvalue()
    else:
        assert screen.getvalue() == ""
