"""A reward function for verl, which can load this file by its path."""

import inspect
import threading
from typing import Any

from pytest_xrepotest import api
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.training.dataset import task_named_by
from pytest_xrepotest.training.reward import Reward

_lock = threading.Lock()
_rewards: dict[str, Reward] = {}


def compute_score(
    data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **keywords: Any
) -> dict[str, float]:
    """Those `keywords` that `Reward` takes go to it. verl adds others of its own.

    verl has no way to leave a sample out, so a harness error scores 0, and is marked.
    """
    known = {*inspect.signature(Reward).parameters, *api.judging_options()}
    arguments = {name: keywords[name] for name in sorted(keywords.keys() & known)}
    with _lock:
        if (key := repr(arguments)) not in _rewards:
            _rewards[key] = Reward(**arguments)
    language, task_id = task_named_by(ground_truth)
    (result,) = _rewards[key].results([solution_str], [language], [task_id])
    marks = {"passed": result.outcome is Outcome.PASSED, "harness_error": result.reward is None}
    return {"score": result.reward or 0.0, **{name: float(mark) for name, mark in marks.items()}}
