"""Finds the tests that a fix turns green, and those that it keeps so."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_xrepotest.protocols import SuiteRun


@dataclass(frozen=True)
class FailToPass:
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    #: Why the fix makes no task, if it makes none, and the output of the run that shows it.
    problem: str = ""
    log: str = ""


def find_fail_to_pass(before: Callable[[], SuiteRun], after: Callable[[], SuiteRun], times: int = 2) -> FailToPass:
    """Both run the fix's tests, without its source part and with it. A test that wavers is in neither list."""
    turned: set[str] | None = None
    kept: set[str] | None = None
    for _ in range(times):
        fixed = after()
        green = fixed.named("passed")
        if fixed.timed_out or not green:
            problem = "the tests run over their time limit" if fixed.timed_out else "no test passes"
            return FailToPass(problem=f"{problem} with the fix", log=fixed.output)
        broken = before()
        # One that is missing did not build, load or end.
        red = green - broken.named("passed") - broken.named("skipped")
        turned = red if turned is None else turned & red
        kept = (green if kept is None else kept & green) & broken.named("passed")
        if not turned:
            return FailToPass(problem="no test fails before the fix and passes with it every time", log=fixed.output)
    return FailToPass(tuple(sorted(turned or ())), tuple(sorted(kept or ())))
