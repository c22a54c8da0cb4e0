"""Runs a test against a function's mutants: many in one driver, or each by itself in place of the focal file."""

from collections.abc import Callable, Mapping, Sequence

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Driven, Evidence, Fate, Focal, Mutant, Sandbox

_SPARE_SECONDS = 5


def run_trials(
    mutants: Sequence[Mutant],
    start: Callable[[Sequence[Mutant]], Driven],
    outcome_of: Callable[[Report], Fate] = Report.outcome,
) -> dict[str, Fate]:
    """`start` drives one trial for each of the given mutants. If the driver ends early, a new one gets the rest."""
    outcomes: dict[str, Fate] = {}
    while (waiting := [each for each in mutants if each.id not in outcomes]) and not control_killed(mutants, outcomes):
        driven = start(waiting)
        reports = [Report.parse(driven.run, lines) for lines in driven.trials]
        # The last trial may have been cut short with its driver.
        ended = reports if reports and reports[-1].has("outcome") else reports[:-1]
        outcomes |= {mutant.id: outcome_of(report) for mutant, report in zip(waiting, ended, strict=False)}
        # Only the first mutant is blamed for the driver's end, since a later one did not have all of the time.
        outcomes.setdefault(waiting[0].id, Fate.TIMEOUT if driven.run.timed_out else Fate.CRASH)
    return outcomes


def run_each(mutants: Sequence[Mutant], run: Callable[[Mutant], Fate]) -> dict[str, Fate]:
    """One run after another, up to the first control mutant that is killed."""
    outcomes: dict[str, Fate] = {}
    for mutant in mutants:
        outcomes[mutant.id] = run(mutant)
        if mutant.is_control and outcomes[mutant.id].is_kill:
            break
    return outcomes


def control_killed(mutants: Sequence[Mutant], outcomes: Mapping[str, Fate]) -> bool:
    return any(each.is_control and outcomes.get(each.id, Fate.SURVIVED).is_kill for each in mutants)


def run_on_disk(
    sandbox: Sandbox,
    focal: Focal,
    mutants: Sequence[Mutant],
    start: Callable[[], Report],
    source_of: Callable[[Focal], bytes] = lambda version: version.source,
) -> dict[str, Fate]:
    """`start` runs the test once against whatever the focal file holds."""
    path = f"{sandbox.paths.repo}/{focal.path}"

    def run(mutant: Mutant) -> Fate:
        sandbox.write({path: source_of(mutant.focal)})
        return start().outcome()

    outcomes = run_each(mutants, run)
    sandbox.write({path: focal.source})
    return outcomes


def batch_limit(mutants: Sequence[Mutant], seconds_each: float) -> float:
    """The time for a driver, which also has to start and to run the test without a mutant."""
    return (len(mutants) + 2) * seconds_each


def mutant_limit(clean: Evidence, timeout: float, slowdown: float = 10) -> float:
    """The time for a process that runs one mutant."""
    return min(timeout, slowdown * clean.run.seconds + _SPARE_SECONDS) if clean.run else timeout
