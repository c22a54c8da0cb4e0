import pytest

from pytest_xrepotest import build_prompt
from tests.support.ledger import HARNESSES, fenced

IMPORT = "from fut_module import reference_shipping, shipping\n"


def only_test(*lines):
    return f"import random\nimport pytest\n{IMPORT}\ndef test_it():\n" + "".join(f"    {line}\n" for line in lines)


@pytest.fixture
def judge(judges, ledger_tasks):
    tasks = ledger_tasks("equivalence")
    return lambda name, code, **options: judges(benchmark="equivalence", **options).judge(tasks[name], fenced(code))


@pytest.mark.docker
@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (f"import unittest\n{IMPORT}\nclass TestNothing(unittest.TestCase):\n    pass", "no_tests"),
        (only_test("assert shipping(1) == 10"), "not_compared"),
        (only_test("assert reference_shipping(1) == reference_shipping(1)"), "not_invoked"),
        (only_test("assert shipping(1) == reference_shipping(50)"), "failed"),
        # The first run's seed draws 0.84, and the second's 0.13.
        (only_test("assert shipping(1) == reference_shipping(1 if random.random() > 0.5 else 50)"), "flaky"),
    ],
    ids=["no tests", "guesses outputs", "reference alone", "unequal inputs", "depends on chance"],
)
def test_a_harness_is_valid_only_if_it_runs_passes_calls_both_sides_and_repeats(judge, code, outcome):
    assert judge("shipping", code).outcome == outcome


@pytest.mark.docker
def test_a_thorough_harness_covers_and_kills_more_than_a_thin_one(judge):
    full = judge("shipping", HARNESSES["shipping"], mutation=True)
    thin = judge("shipping", only_test("assert shipping(1) == reference_shipping(1)"), mutation=True)
    assert (full.outcome, full.line_coverage, full.branch_coverage, full.mutation_score) == ("passed", 100, 100, 100)
    assert (thin.outcome, thin.branch_coverage, thin.coverage.missed) == ("passed", 50, (13, 16))
    assert 0 < thin.mutation_score < 70
    endings = {(call["ending"], call["result"]["type"]) for call in full.details["calls"]}
    assert endings == {("returns", "int"), ("raises", "ValueError")}


@pytest.mark.docker
def test_calling_both_sides_without_comparing_them_tells_no_result_apart(judge):
    verdict = judge("shipping", only_test("shipping(1), reference_shipping(1)"), mutation=True)
    assert (verdict.outcome, [each for each in verdict.mutation.mutants if each.fate == "assertion"]) == ("passed", [])


@pytest.mark.docker
def test_the_reference_recurses_into_itself_so_it_earns_no_coverage_and_takes_no_mutant(judge):
    start = "from fut_module import reference_ways, ways\n\ndef test_it():\n"
    assert judge("ways", f"{start}    assert ways(1) == 1 and reference_ways(5) == 8").coverage.missed == (25,)
    assert judge("ways", HARNESSES["ways"], mutation=True).mutation_score == 100


@pytest.mark.docker
def test_a_method_is_compared_through_a_copy_of_its_class(judge):
    verdict = judge("book", HARNESSES["book"])
    assert (verdict.outcome, verdict.branch_coverage) == ("passed", 100)


def test_the_prompt_names_both_sides_and_slices_the_context(ledger_tasks, own_home):
    tasks = ledger_tasks("equivalence")
    function, method = (build_prompt(tasks[name], benchmark="equivalence").user for name in ("shipping", "book"))
    assert "from fut_module import shipping, reference_shipping" in function
    assert ("def rounded" in function, "class Account" in function) == (True, False)
    assert "from fut_module import Account, reference_Account" in method
