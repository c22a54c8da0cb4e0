"""An incomplete layer is installed again by the next run, and then ever more rarely."""

import os

from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.sandbox.docker import retries
from pytest_xrepotest.sandbox.docker.retries import Attempts


def test_the_waits_between_attempts_grow(monkeypatch, tmp_path):
    monkeypatch.setattr(retries, "user_cache", lambda: tmp_path)
    tried = []
    for minute in [0, *range(0, 2000, 10)]:
        monkeypatch.setattr(retries.time, "time", lambda minute=minute: 60 * minute)
        if (attempts := Attempts.of("image")).is_due():
            attempts.record_another("image")
            tried.append(minute)
    assert tried == [0, 0, 10, 70, 430, 1870]


def test_a_worker_does_not_repeat_the_attempt_of_its_controller():
    assert not Attempts(count=1, owner=f"{owners.process_space()}/{os.getppid()}").is_due()
    assert Attempts(count=1, owner="another machine/1").is_due()
