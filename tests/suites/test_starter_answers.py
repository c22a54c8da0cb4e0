"""Each starter task is solvable, and worth mutating."""

import functools

import pytest

from pytest_xrepotest import Outcome, load_tasks
from tests.support.cases import LANGUAGES
from tests.support.rebuilding import disagreements, environments, mutants_of_task

pytestmark = [pytest.mark.docker, pytest.mark.slow]
each_language = pytest.mark.parametrize(
    "language", [pytest.param(language, marks=pytest.mark.xdist_group(f"starter-{language}")) for language in LANGUAGES]
)


@pytest.fixture(scope="module")
def judged(judges):
    @functools.cache
    def judge_all(language):
        judge = judges(mutation=True, timeout=60)
        return [(task, judge.judge(task, task.reference_answer)) for task in load_tasks(lang=language)]

    return judge_all


@each_language
def test_has_twenty_tasks_from_three_libraries(language):
    tasks = load_tasks(lang=language)
    assert len({task.task_id for task in tasks}) == len(tasks) >= 20
    assert len({task.repository for task in tasks}) >= 3


@each_language
def test_reference_answers_pass_and_cover_four_fifths(judged, language):
    short = [
        (task.task_id, verdict.outcome, verdict.line_coverage, verdict.log[-500:])
        for task, verdict in judged(language)
        if verdict.outcome is not Outcome.PASSED or verdict.line_coverage < 80
    ]
    assert short == []


@each_language
def test_nine_in_ten_tasks_have_three_mutants_that_build(judged, language):
    results = [verdict.mutation for _, verdict in judged(language)]
    assert sum(len(result.mutants) >= 3 for result in results) >= 0.9 * len(results)
    assert [result.note for result in results if result.note] == []


@each_language
def test_fast_path_agrees_with_rebuilding_on_a_sample(judged, language):
    with environments() as pool:
        for task, verdict in judged(language)[::5]:
            sample = sorted(mutants_of_task(task), key=lambda mutant: mutant.id)[:3]
            assert disagreements(pool, task, verdict, sample) == []
