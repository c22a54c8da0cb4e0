"""Whole runs in this process, on the stand-in sandbox and language."""

import re
import threading
from types import SimpleNamespace

import pytest

from pytest_xrepotest import Answer, Usage
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.threads import run_items
from pytest_xrepotest.sandbox import providers
from tests.support import stand_in
from tests.support.project import spec


class Runs:
    """Its model answers with `reply(task_id, round)`, and each answer costs 100 tokens."""

    description, identity, cacheable = "scripted", {"model": "scripted"}, True

    def __init__(self, project):
        self.project = project
        self.reply = lambda task_id, round: spec(task_id)
        #: Each as the task's id and the round.
        self.calls = []
        #: The code of each test that was run, and "" for a control test.
        self.judged = []

    def answer(self, task, prompt, sample):
        found = re.search(r"This is attempt (\d+)", prompt.user)
        self.calls.append(call := (task.task_id, int(found[1]) if found else 1))
        return Answer(text=self.reply(*call), usage=Usage(prompt_tokens=70, completion_tokens=30))

    def plan(self, **options):
        registry, folder = Registry([stand_in, Hooks(self)]), self.project.folder
        usual = {"model": "scripted", "tasks": str(folder / "tasks.jsonl"), "repos": folder / "repos"}
        return Plan(registry.settings({**usual, "cache": folder / "cache", **options}, folder), registry, print)

    def run(self, workers=1, **options):
        """In a thread of its own, so that a deadlock fails the test."""
        ended, plan = SimpleNamespace(), self.plan(**options)
        thread = threading.Thread(
            target=lambda: setattr(ended, "totals", run_items(plan, workers, lambda: object)), daemon=True
        )
        thread.start()
        thread.join(120)
        return ended.totals


class Hooks:
    def __init__(self, model):
        self._model = model

    def pytest_xrepotest_model(self):
        return self._model


@pytest.fixture
def runs(project, monkeypatch):
    made = Runs(project)
    monkeypatch.setattr(providers, "choose", stand_in.choose)
    monkeypatch.setattr(stand_in.ArithmeticRunner, "before", staticmethod(lambda code: made.judged.append(code)))
    monkeypatch.setattr("pytest_xrepotest.judge._RETRY_WAITS", (0, 0))
    return made
