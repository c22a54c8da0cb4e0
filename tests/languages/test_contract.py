"""What every language must get right. Cases run in file order in a shared container, as some check what was left."""

import pytest

from tests.support.cases import LANGUAGES, cases_of, check_verdict, verdict_on

pytestmark = pytest.mark.docker


def marks_of(language, case):
    return [pytest.mark.xdist_group(language), *([pytest.mark.exhaustive] if case.get("exhaustive") else [])]


def each_case(wanted):
    return [
        pytest.param(language, case, id=f"{language}-{case['name']}", marks=marks_of(language, case))
        for language in LANGUAGES
        for case in cases_of(language)
        if wanted(case)
    ]


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: "mutation" not in case))
def test_verdict(judges, task_for, language, case):
    judge = judges(timeout=4) if case["outcome"] == ["timeout"] else judges()
    check_verdict(case, verdict_on(judge, task_for(language, case), case["reply"]))


@pytest.mark.parametrize(("language", "case"), each_case(lambda case: "mutation" in case))
def test_mutation_score(judges, task_for, language, case):
    verdict = judges(mutation=True).judge(task_for(language, case), case["reply"])
    check_verdict(case, verdict)
    assert len(verdict.mutation.mutants) >= 3
    assert case["mutation"][0] <= verdict.mutation_score / 100 <= case["mutation"][1], verdict.mutation
