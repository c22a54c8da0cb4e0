import pytest

from pytest_xrepotest import Verdict
from pytest_xrepotest.benchmarks.unit.flags import flags_of
from pytest_xrepotest.benchmarks.unit.metrics import mutation_rates
from pytest_xrepotest.protocols import Evidence, Focal
from pytest_xrepotest.records import Coverage, Flag, MutantResult, MutationResult
from pytest_xrepotest.registry import Registry

PYTHON = Registry([]).language("python")
FARE = '''def fare(zones, age):
    """Children ride free."""
    if age < 6:
        return 0
    price = zones * 3 + 1
    return price - 2 if age > 64 else price
'''
RENAMED = """
def expected(z, years):  # from the prompt
    if years<6: return 0
    p = z*3 + 1
    return p - 2 if years > 64 else p

def test_fare():
    assert all(fare(z, a) == expected(z, a) for z in range(4) for a in range(99))
"""
TABLE = "def test_fare():\n    assert fare(2, 30) == 2 * 3 + 1\n    assert fare(2, 5) == 0\n"


def flags(code, source=FARE, asserts=True, mutation=None):
    focal = Focal("fare.py", source.encode(), PYTHON.functions(source.encode())[0])
    return flags_of(PYTHON, focal, code, Evidence(True, "", asserts=asserts), mutation)


def mutation_of(**counts):
    fates = [fate for fate, count in counts.items() for _ in range(count)]
    mutants = (MutantResult(id=str(at), operator="constant", line=1, fate=fate) for at, fate in enumerate(fates))
    return MutationResult(mutants=tuple(mutants))


def passing(**fields):
    whole = Coverage(covered=(1, 2), missed=())
    return Verdict(**{"outcome": "passed", "invoked": True, "coverage": whole, **fields})


def test_a_copy_is_flagged_under_other_names_and_layout():
    assert (flags(RENAMED), flags(TABLE)) == ((Flag.COPIED_ORACLE,), ())


def test_a_short_formula_is_no_copy():
    test = "def test_area():\n    assert area(w, h) == w * h / 2\n"
    assert flags(test, "def area(w, h):\n    return w * h / 2\n") == ()


def test_no_assertion_is_flagged_only_where_that_is_known():
    assert flags(TABLE, asserts=False) == (Flag.NO_ASSERTION,)
    assert flags(TABLE, asserts=None) == flags(TABLE, asserts=False, mutation=mutation_of(assertion=1)) == ()


@pytest.mark.parametrize(
    ("verdict", "reward"),
    [
        (passing(mutation=mutation_of(assertion=6, crash=3, timeout=1)), 1),
        (passing(mutation=mutation_of(assertion=2, crash=6, survived=1, unreached=1)), 0.525),
        (passing(mutation=mutation_of(crash=7, survived=3)), 0.05),
        (passing(mutation=mutation_of()), 1),
        (passing(mutation=mutation_of(), coverage=Coverage(covered=(1,), missed=(2,))), 0.5),
        (passing(mutation=mutation_of(), flags=["no_assertion"]), 0),
        (passing(mutation=mutation_of(assertion=9), flags=["copied_oracle"]), 0),
        (passing(mutation=mutation_of(assertion=9), flaky=True), 0),
        (passing(), 0.05),
        (passing(coverage=None, is_of_tests=True), 0.05),
        (passing(coverage=None), 1),
        (passing(coverage=None, unmeasured=["line_coverage"]), 0.05),
        (passing(outcome="not_invoked", mutation=mutation_of()), 0),
        (passing(outcome="failed"), 0),
        (Verdict(outcome="harness_error"), None),
    ],
)
def test_reward(verdict, reward):
    assert verdict.reward == pytest.approx(reward)


def test_brittle_rate_counts_only_the_tests_that_met_a_control():
    scored = mutation_of(survived=1)
    verdicts = [passing(mutation=scored, flags=["brittle"]), passing(mutation=scored), passing(mutation=mutation_of())]
    assert mutation_rates([[each] for each in verdicts])["brittle_rate"] == 50
    assert mutation_rates([[Verdict(outcome="failed")]])["brittle_rate"] is None
