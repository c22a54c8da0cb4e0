"""A slow step shows that it is alive on a terminal, and writes nothing to a log."""

import io
import threading

from pytest_xrepotest.sandbox import progress


def test_a_heartbeat_is_drawn_on_a_terminal(monkeypatch):
    screen, beats = io.StringIO(), threading.Semaphore(0)
    screen.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.1)
    with progress.heartbeat("installing", lambda: beats.release() or "counting  beads"):
        assert beats.acquire(timeout=60) and beats.acquire(timeout=60)
    assert "installing: 00:" in screen.getvalue() and "counting beads" in screen.getvalue()


def test_a_log_gets_no_heartbeat(monkeypatch, capsys):
    # Without a delay, a terminal would get it at once.
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.heartbeat("installing"):
        pass
    assert capsys.readouterr().err == ""
