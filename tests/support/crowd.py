"""A pytest plugin for runs of very many items: its model answers at once, and every answer fails without a sandbox."""

from pytest_xrepotest import Answer, Outcome, Verdict
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.languages.ruby import Ruby
from pytest_xrepotest.records import Coverage


def lines(count, task):
    return "".join(f"    expect(Sums.{task.function_name}({at})).to eq(0) # größer\n" for at in range(count))


class Wordy:
    description = "a long wrong test for every task"
    identity = {"model": "wordy"}  # noqa: RUF012
    cacheable = False

    def answer(self, task, prompt, sample):
        return Answer(text=f"```ruby\n{lines(40, task)}```")


def judge(_examiner, task, answer):
    log = f"{lines(40, task)}the end of log {task.task_id}."
    measured = {"compiled": True, "invoked": True, "coverage": Coverage(covered=(1, 2), missed=(3,))}
    return Verdict(outcome=Outcome.FAILED, reason="1 of 1 tests failed", test=answer.text[8:-3], log=log, **measured)


def pytest_xrepotest_model():
    return Wordy()


def pytest_sessionstart():
    # A prompt would wait for a sandbox to list the test libraries.
    Ruby.support = None
    Judge.judge, Judge.control = judge, lambda *_: Verdict(outcome=Outcome.PASSED)
