import functools

import pytest

from tests.support import official
from tests.support.hub import Hub


@pytest.fixture
def hub(project):
    server = Hub()
    server.commit = server.publish(official.dataset())
    server.serve_to(project)
    project.environment.update(
        XREPOTEST_HOME=str(project.folder / "home"),
        XREPOTEST_OFFICIAL_IMAGES=official.IMAGES,
    )
    yield server
    server.close()


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return functools.cache(lambda language: official.build_image(language, tmp_path_factory.mktemp("recipe")))


@pytest.fixture
def xrepotest(project, hub):
    return project.command
