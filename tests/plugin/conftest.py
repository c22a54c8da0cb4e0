import pytest

from tests.support.project import spec, task_number


@pytest.fixture
def in_memory(project, pytestconfig):
    """The project's runs judge with the stand-in sandbox and language."""
    project.environment |= {"PYTHONPATH": str(pytestconfig.rootpath), "PYTEST_PLUGINS": "tests.support.stand_in"}


@pytest.fixture
def good_model(served, endpoint):
    endpoint.respond = lambda request: spec(task_number(request))
    return served
