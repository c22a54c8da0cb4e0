import pytest

from tests.support.github import GitHubApi
from tests.support.histories import History


@pytest.fixture(autouse=True)
def api(monkeypatch, tmp_path, own_home):
    """Every test has one, so that none can reach GitHub itself or spend a developer's token."""
    server = GitHubApi()
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    monkeypatch.chdir(tmp_path)
    yield server
    server.close()


@pytest.fixture
def shop(tmp_path):
    return History(tmp_path)
