"""Each mistake gives one message that names it, with no traceback and no model call."""

import pytest

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings
from tests.support.cases import write_jsonl
from tests.support.project import task_record


def assert_refused(ended, endpoint, message):
    assert ended.status == pytest.ExitCode.USAGE_ERROR
    assert ended.output.count("ERROR") == 1
    assert message in ended.output
    assert "Traceback" not in ended.output
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--lang=cobol", "unknown language 'cobol'; choose from go, julia, php, python, ruby, rust"),
        ("--lang=go", "has no go tasks, only ruby"),
        ("--xrepotest-mode=magic", "unknown mode 'magic'; choose from file_context,"),
        ("--xrepotest-tasks=gone.jsonl", "gone.jsonl does not exist"),
        ("--xrepotest-tasks=repos/sums/sums.gemspec", "sums.gemspec:1: not valid JSON"),
        ("--xrepotest-timeout=soon", "--xrepotest-timeout=soon: input should be a valid number"),
        (
            "--xrepotest-fail-under=mutation_score=50",
            "does not measure 'mutation_score' (it needs --xrepotest-mutation)",
        ),
        ("--xrepotest-budget-cost=5", "needs --xrepotest-input-price"),
        ("--xrepotest-api-base=localhost:8000", "must be a URL"),
        pytest.param("xrepotest/x/standard::test_task[ruby-9]", "not found: ruby-9", marks=pytest.mark.docker),
    ],
)
def test_a_wrong_argument(project, served, endpoint, argument, message):
    assert_refused(project.run(served, argument), endpoint, message)


def test_no_endpoint(project, endpoint):
    assert_refused(project.run("--xrepotest-model=gpt-4o", "-n2"), endpoint, "set OPENAI_API_KEY, or name a server")


def test_no_engine_and_no_bubblewrap(project, served, endpoint):
    project.environment.update(DOCKER_HOST=f"unix://{project.folder}/none.sock", PATH=str(project.folder))
    assert_refused(project.run(served), endpoint, "Start Docker or install bubblewrap")


@pytest.mark.docker
@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_task_that_does_not_fit_its_repository(project, served, endpoint, workers):
    write_jsonl(project.folder / "tasks.jsonl", [task_record(0), task_record(7)])
    assert_refused(project.run(served, workers), endpoint, "tasks.jsonl:2: sums/lib/sums.rb does not hold")


@pytest.mark.docker
@pytest.mark.parametrize("option", ["--xrepotest-out", "--xrepotest-cache"])
def test_a_folder_that_cannot_be_written(project, served, endpoint, option):
    assert_refused(project.run(served, f"{option}=tasks.jsonl/inside"), endpoint, "cannot write")


def test_every_setting_that_users_choose_has_an_option_and_an_ini_twin(pytestconfig):
    options = Registry([]).options
    assert Settings.model_fields.keys() - options.keys() == {"model", "api_key", "folders", "own_options"}
    assert all(pytestconfig.getini(option.key) is None for option in options.values())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\nxrepotest_limit = 2\nxrepotest_samples = 2\nxrepotest_mutation = yes"),
        ("pyproject.toml", "[tool.pytest]\nxrepotest_limit = 2\nxrepotest_samples = 2\nxrepotest_mutation = true"),
    ],
)
def test_ini_keys_take_their_files_own_types(project, name, text):
    project.write(name, text)
    given = ["--xrepotest-model=empty", "--xrepotest-tasks=tasks.jsonl", "--xrepotest-repos=repos", "--co"]
    given += ["--xrepotest-min-mutation=5"]
    assert "4 tests collected" in project.run(*given, bare=True).output
