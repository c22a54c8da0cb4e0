"""Controls, decoys and repeats, against a runner that decides each fate by a rule."""

import random
from dataclasses import replace
from statistics import fmean

import pytest

from pytest_xrepotest.languages.kit.rewrites import insert, respell, wider_gaps
from pytest_xrepotest.languages.kit.syntax import walk
from pytest_xrepotest.languages.ruby import Ruby
from pytest_xrepotest.mutation import scoring
from pytest_xrepotest.mutation.disguises import Disguises
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.mutation.scoring import Scoring
from pytest_xrepotest.protocols import Evidence, Focal, Runner
from pytest_xrepotest.records import Fate

SOURCE = b"""def fare(zones, age)
  return 0 if age < 6
  price = zones * 3 + 1
  price -= 2 if age > 64
  price
end
"""


class Spaced(Ruby):
    def rewrites(self, focal, chance):
        return wider_gaps(focal, chance)


LANGUAGE = Spaced()
FOCAL = Focal("fare.rb", SOURCE, LANGUAGE.functions(SOURCE)[0])
MUTANTS = mutants_of(LANGUAGE, FOCAL)


@pytest.fixture(autouse=True)
def _the_same_order_in_every_run(monkeypatch):
    monkeypatch.setattr(scoring, "_CHANCE", random.Random(0))


class RuleRunner(Runner):
    def __init__(self, fails, builds=lambda mutant: True):
        self.fails, self.builds, self.batches = fails, builds, []

    def judge(self, focal, code, timeout):
        raise AssertionError("scoring needs no clean run")

    def viable(self, focal, mutants):
        return {mutant.id for mutant in mutants if self.builds(mutant)}

    def run_mutants(self, focal, code, mutants, clean, timeout):
        self.batches.append(mutants)
        return {each.id: Fate.ASSERTION if self.fails(at, each) else Fate.SURVIVED for at, each in enumerate(mutants)}


def score(runner, mutants=MUTANTS, disguises=None):
    clean = Evidence(compiled=True, log="", invoked=True)
    return Scoring(runner, FOCAL, "", clean, 1).score(mutants, disguises or Disguises(LANGUAGE, FOCAL))


def behaves_otherwise(_, mutant):
    return mutant.plain.source != SOURCE


def test_a_test_of_behaviour_keeps_its_kills_and_runs_once():
    result = score(runner := RuleRunner(behaves_otherwise))
    assert (result.percent, result.note, result.brittle) == (100, "", False)
    assert [len(batch) for batch in runner.batches] == [len(MUTANTS) + 6]


def test_few_kills_are_repeated_and_kept():
    result = score(runner := RuleRunner(lambda _, mutant: b"age <= 6\n" in mutant.plain.source))
    assert (result.killed, [len(batch) for batch in runner.batches]) == (1, [len(MUTANTS) + 6, 1 + 3])


def test_no_version_has_the_original_text_or_a_telling_name():
    score(runner := RuleRunner(behaves_otherwise))
    (batch,) = runner.batches
    assert {len(each.id) for each in batch} == {10}
    assert not {each.id for each in batch} & {each.id for each in MUTANTS}
    assert all(each.shown != SOURCE and each.shown.count(b"\n") == SOURCE.count(b"\n") for each in batch)
    assert all(each.focal.source.split() == each.plain.source.split() for each in batch)


@pytest.mark.parametrize(
    "fails",
    [
        pytest.param(lambda mutant: mutant.focal.source != SOURCE, id="compares-the-loaded-code"),
        pytest.param(lambda mutant: mutant.shown.split() != SOURCE.split(), id="ignores-layout"),
        pytest.param(lambda mutant: b"<=" in mutant.shown, id="knows-one-mutant"),
    ],
)
def test_a_test_of_the_text_is_brittle(fails):
    result = score(RuleRunner(lambda _, mutant: fails(mutant)))
    assert (result.killed, result.brittle) == (0, True)
    assert "text" in result.note


def test_a_test_that_fails_on_the_function_as_written_is_not_brittle():
    result = score(RuleRunner(lambda *_: True))
    assert (result.killed, result.brittle) == (0, False)
    assert "no mutant switched on" in result.note


def test_a_rewrite_that_does_not_build_costs_the_test_nothing():
    def builds(mutant):
        return mutant.focal.source == mutant.plain.source

    result = score(RuleRunner(lambda at, mutant: not builds(mutant) or behaves_otherwise(at, mutant), builds))
    assert (result.percent, result.note) == (100, "")


@pytest.mark.parametrize("count", [1, 4, 8, len(MUTANTS)])
@pytest.mark.parametrize("rate", [0.1, 0.2, 0.35, 0.6])
def test_chance_earns_at_most_three_percent(count, rate):
    chance, disguises = random.Random(1), Disguises(LANGUAGE, FOCAL)
    runner = RuleRunner(lambda *_: chance.random() < rate)
    scores = [score(runner, MUTANTS[:count], disguises).percent for _ in range(300)]
    # The clean run must pass too.
    assert (1 - rate) * fmean(scores) <= 3


@pytest.mark.parametrize("first", [1, 3, 8])
def test_failing_by_position_earns_at_most_three_percent(first):
    runner, disguises = RuleRunner(lambda at, _: at < first), Disguises(LANGUAGE, FOCAL)
    assert fmean(score(runner, MUTANTS, disguises).percent for _ in range(300)) <= 3


class Renaming(Ruby):
    def rewrites(self, focal, chance):
        uses = [node for node in walk(focal.function.node) if node.text == b"price" and node.type == "identifier"]
        yield [respell(node, "cost") for node in uses]
        # It starts inside a name that the first one changes.
        yield [insert(uses[0].start_byte + 1, "!")]


def test_a_rewrite_is_made_whole_or_not_at_all():
    disguises = Disguises(Renaming(), FOCAL)
    sources = [disguises.of(mutant).focal.source for mutant in MUTANTS]
    assert any(b"cost" in source for source in sources)
    assert not any(b"cost" in source and (b"price" in source or b"p!" in source) for source in sources)


def test_a_name_that_a_mutant_brings_in_is_not_renamed():
    at = SOURCE.index(b"0 if")
    mutant = replace(MUTANTS[0], edit=replace(MUTANTS[0].edit, start=at, end=at + 1, replacement="price"))
    assert all(b"cost" not in Disguises(Renaming(), FOCAL).of(mutant).focal.source for _ in range(20))
