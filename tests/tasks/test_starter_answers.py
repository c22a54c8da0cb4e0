"""Each starter task is solvable. `bench/agreement.py` mutates all of them; here a sample stands for that."""

import pytest

from pytest_xrepotest import Outcome, load_tasks
from tests.support.cases import LANGUAGES
from tests.support.rebuilding import disagreements, environments, mutants_of_task

pytestmark = [pytest.mark.docker, pytest.mark.slow]
each_language = pytest.mark.parametrize(
    "language", [pytest.param(language, marks=pytest.mark.xdist_group(f"starter-{language}")) for language in LANGUAGES]
)


@each_language
def test_has_twenty_tasks_from_three_libraries(language):
    tasks = load_tasks(lang=language)
    assert len({task.task_id for task in tasks}) == len(tasks) >= 20
    assert len({task.repository for task in tasks}) >= 3


@each_language
@pytest.mark.exhaustive("go", "rust", "julia", "php", "python")
def test_reference_answers_pass_and_cover_four_fifths(judges, language):
    judged = [(task, judges(timeout=60).judge(task, task.reference_answer)) for task in load_tasks(lang=language)]
    short = [
        (task.task_id, verdict.outcome, verdict.line_coverage, verdict.log[-500:])
        for task, verdict in judged
        if verdict.outcome is not Outcome.PASSED or verdict.line_coverage < 80
    ]
    assert short == []


@each_language
@pytest.mark.exhaustive("go", "rust", "julia")
def test_fast_path_agrees_with_rebuilding_on_a_sample(judges, language):
    with environments() as pool:
        for task in load_tasks(lang=language)[:6:5]:
            verdict = judges(mutation=True, timeout=60).judge(task, task.reference_answer)
            assert (len(verdict.mutation.mutants) >= 3, bool(verdict.mutation.note)) == (True, False)
            sample = sorted(mutants_of_task(task), key=lambda mutant: mutant.id)[:3]
            assert disagreements(pool, task, verdict, sample) == []
