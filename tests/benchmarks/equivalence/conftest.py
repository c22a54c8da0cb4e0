import pytest

from pytest_xrepotest import load_tasks
from tests.support.ledger import task_file


@pytest.fixture(scope="session")
def ledger_tasks(tmp_path_factory):
    file = task_file(tmp_path_factory.mktemp("ledger"))
    return lambda benchmark: {task.function_name: task for task in load_tasks(file, benchmark=benchmark)}
