"""Measure how well language models write tests for real code.

These names, the plugin's fixtures and hooks, and the `protocols` and `settings` modules are public.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_xrepotest.api import Judge, build_prompt, load_tasks
    from pytest_xrepotest.errors import HarnessError, NotApplied, UsageError, XRepoTestError
    from pytest_xrepotest.records import Answer, Outcome, Prompt, Task, Usage, Verdict
    from pytest_xrepotest.training.reward import Reward
    from pytest_xrepotest.training.verl import compute_score

__all__ = [
    "Answer",
    "HarnessError",
    "Judge",
    "NotApplied",
    "Outcome",
    "Prompt",
    "Reward",
    "Task",
    "Usage",
    "UsageError",
    "Verdict",
    "XRepoTestError",
    "build_prompt",
    "compute_score",
    "load_tasks",
]


def __getattr__(name: str) -> object:
    """Import on first use: pytest loads this package in every project where it is installed."""
    if name in __all__:
        for module in ("errors", "records", "api", "training.reward", "training.verl"):
            if found := vars(importlib.import_module(f"{__name__}.{module}")).get(name):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
