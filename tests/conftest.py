import functools
from collections import Counter, defaultdict

import pytest

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.prompts.support import SupportNotes

pytest.register_assert_rewrite("tests.support")

from tests.support.cases import repos_of, task_record, write_jsonl  # noqa: E402
from tests.support.endpoint import Endpoint  # noqa: E402
from tests.support.engine import Relay  # noqa: E402
from tests.support.needs import LACKING, require, skip_if_git_was_missed  # noqa: E402
from tests.support.project import Project  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run the tests that are marked exhaustive")
    described = "where the languages' contract cases run"
    parser.addoption("--contract-sandbox", choices=("docker", "apptainer"), default="docker", help=described)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("exhaustive"):
        config.hook.pytest_deselected(items=list(filter(_is_exhaustive, items)))
        items[:] = [item for item in items if not _is_exhaustive(item)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("docker"):
        require("Docker")
    for mark in item.iter_markers("needs"):
        require(*mark.args)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skip_if_git_was_missed((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skip_if_git_was_missed((yield))


def pytest_terminal_summary(terminalreporter):
    """Says which tests this machine could not run."""
    files_by_reason = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", ()):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason.startswith(LACKING):
            files_by_reason[reason][report.nodeid.partition("::")[0]] += 1
    for reason, files in sorted(files_by_reason.items()):
        terminalreporter.section(f"{files.total()} skipped {reason}", yellow=True)
        terminalreporter.line(", ".join(f"{file} ({count})" for file, count in sorted(files.items())))


def _is_exhaustive(item):
    mark = item.get_closest_marker("exhaustive")
    return bool(mark) and (not mark.args or any(each in mark.args for each in item.callspec.params.values()))


@pytest.fixture(autouse=True)
def _prompts_need_no_sandbox(request, monkeypatch):
    """A prompt looks into a sandbox where there is one, which only a test that is marked for Docker may."""
    if not request.node.get_closest_marker("docker"):
        monkeypatch.setattr(SupportNotes, "_environments", property(lambda _: None))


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


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def endpoint():
    server = Endpoint()
    yield server
    server.close()


@pytest.fixture
def served(project, endpoint):
    """The option that makes a project's run ask the loopback endpoint."""
    project.environment["OPENAI_BASE_URL"] = endpoint.url
    return "--xrepotest-model=org/tiny:1b"


@pytest.fixture
def relay():
    between = Relay()
    yield between
    between.close()


@pytest.fixture
def token(monkeypatch):
    """The reward service's."""
    from tests.support.service import TOKEN

    monkeypatch.setenv("XREPOTEST_SERVICE_TOKEN", TOKEN)
    return TOKEN


@pytest.fixture
def own_home(monkeypatch, tmp_path):
    """Checkouts and cached contexts of this test alone."""
    monkeypatch.setenv("XREPOTEST_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
