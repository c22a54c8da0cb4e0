"""Keeps the kills that come from the mutant, and not from chance or from a suite's earlier runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from random import Random

from pytest_xrepotest.benchmarks.suite.runner import Run
from pytest_xrepotest.benchmarks.suite.schedule import Subject
from pytest_xrepotest.benchmarks.suite.scoring import Validity, killers

_SPOT_CONTROLS, _FEWEST_SPOT_KILLS, _KILLS_PER_SPOT = 3, 3, 4
#: Tests that fail at the rate p fail once more, and on none of these, with the chance p(1-p)^13. That is under 3%.
_CONTROLS = 13
#: Makes the round with this number: one more run for each subject.
Repeat = Callable[[int, Sequence[Subject]], Sequence[Run]]


@dataclass(frozen=True)
class Kills:
    #: The tests that kill each killed mutant.
    killers: Mapping[str, frozenset[str]]
    #: The valid tests that failed on a control, which is one more run on the tool itself.
    unsteady: frozenset[str] = frozenset()


def confirmed(runs: Mapping[str, Run], validity: Validity, repeat: Repeat, seed: str) -> Kills:
    """A spot check is enough for a suite that shows no sign of chance. Any other has to repeat every kill.

    The `seed` chooses the kills of the spot check, so that a run which resumes finds them in the cache.
    """
    kills = first = Kills({name: tests for name, run in runs.items() if (tests := killers(run, validity))})
    if not first.killers:
        return first
    shuffled = Random(seed).sample(sorted(first.killers), len(first.killers))
    doubted = list(islice(cycle(shuffled), max(_FEWEST_SPOT_KILLS, len(shuffled) // _KILLS_PER_SPOT)))
    for number in count():
        controls = range(_CONTROLS if number else _SPOT_CONTROLS)
        subjects: list[Subject] = [*doubted, *controls]
        before, kills = kills, _narrowed(kills, subjects, repeat(number, subjects), validity)
        if number:
            # A kill that lost some of its killers may owe the others to chance too.
            doubted = [name for name in doubted if kills.killers.get(name) not in (None, before.killers[name])]
        else:
            doubted = [] if kills == first else list(kills.killers)
        if not doubted:
            break
    return kills


def _narrowed(kills: Kills, subjects: Sequence[Subject], runs: Sequence[Run], validity: Validity) -> Kills:
    left, unsteady = dict(kills.killers), kills.unsteady
    for subject, run in zip(subjects, runs, strict=True):
        if isinstance(subject, str):
            left[subject] &= killers(run, validity)
        else:
            unsteady |= killers(run, validity)
    return Kills({name: tests - unsteady for name, tests in left.items() if tests - unsteady}, unsteady)
