import functools

import pytest

from pytest_xrepotest import Judge, load_tasks
from tests.support.cases import repos_of, task_record, write_jsonl

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
def judges():
    """Makes one judge for each set of options, so that tests share warm containers."""
    made = []

    @functools.cache
    def judge_with(**options):
        made.append(Judge(**{"timeout": 10, "sandbox": "docker", **options}))
        return made[-1]

    yield judge_with
    for judge in made:
        judge.close()


@pytest.fixture
def task_for(tmp_path):
    def load(language, case):
        file = write_jsonl(tmp_path / "case.jsonl", [task_record(language, 0, case)])
        return load_tasks(file, repos=repos_of(language))[0]

    return load
