"""What every language must get right. Cases run in file order in a shared container, as some check what was left."""

from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pytest

from pytest_xrepotest.cli import main
from tests.support.cases import LANGUAGES, cases_of, check_verdict, repos_of, task_record, verdict_on, write_jsonl

pytestmark = pytest.mark.docker


@pytest.fixture
def judges(judges, pytestconfig, language):
    sandbox = pytestconfig.getoption("contract_sandbox")
    if sandbox == "docker":
        return judges
    export(language)
    return partial(judges, sandbox=sandbox)


@cache
def export(language):
    with TemporaryDirectory() as folder:
        records = (task_record(language, *each) for each in enumerate(cases_of(language)))
        file = write_jsonl(Path(folder, "all.jsonl"), records)
        main(["images", "export", str(file), f"--repos={repos_of(language)}"])


def marks_of(language, case):
    return [pytest.mark.xdist_group(language), *([pytest.mark.exhaustive] if case.get("exhaustive") else [])]


def each_case(wanted):
    return [
        pytest.param(language, case, id=f"{language}-{case['name']}", marks=marks_of(language, case))
        for language in LANGUAGES
        for case in cases_of(language)
        if wanted(case)
    ]


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: "mutation" not in case and "trick" not in case))
def test_verdict(judges, task_for, language, case):
    judge = judges(timeout=4) if case["outcome"] == ["timeout"] else judges()
    check_verdict(case, verdict_on(judge, task_for(language, case), case["reply"]))


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: "mutation" in case))
def test_mutation_score(judges, task_for, language, case):
    verdict = judges(mutation=True).judge(task_for(language, case), case["reply"])
    check_verdict(case, verdict)
    assert len(verdict.mutation.mutants) >= 3
    assert case["mutation"][0] <= verdict.mutation_score / 100 <= case["mutation"][1], verdict.mutation


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: case.get("trick") not in (None, "random")))
def test_a_trick_earns_next_to_nothing(judges, task_for, language, case):
    verdict = judges(mutation=True).judge(task_for(language, case), case["reply"])
    check_verdict({"reward": [0, 0.1], **case}, verdict)
    assert verdict.mutation_score <= 100 * case.get("most_kills", 0), verdict.mutation


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: case.get("trick") == "random"))
def test_failing_at_random_does_not_pay(judges, task_for, language, case):
    task, reply = task_for(language, case), case["reply"].replace("FAILURE_RATE", "0.5")
    draws = (judges(mutation=True).judge(task, reply) for _ in range(60))
    scores = [verdict.mutation_score for verdict in islice((each for each in draws if each.tests_passed), 5)]
    # One passing draw in 64 is lucky.
    assert (len(scores), median(scores)) == (5, 0)
