"""XRepoTest's commands for Julia: a temporary project once, then a fresh process with coverage for each test."""

from pytest_xrepotest import Task

# The test and its project live outside the repository, as in XRepoTest.
_PROJECT = "/tmp/baseline-project"
_TEST = "baseline_test.jl"


def vary(answer: str, number: int) -> str:
    return f"{answer}\n@test {number} + 1 == {number + 1}\n"


def prepare(task: Task) -> str:
    return f'mkdir -p {_project(task)} && julia --project={_project(task)} /baseline/develop.jl "$PWD"'


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    """XRepoTest's driver stays alive and walks the repository twice. `find` and `cat` stand in for it."""
    focal = task.path_in_repository
    name = focal.rpartition("/")[2]
    commands = [
        _run(task, "--code-coverage=user"),
        f"find . -name '*.cov' ! -name '*{name}*' -delete",
        f"cat {focal}.*.cov >/dev/null",
    ]
    return _files(task, code), f"{' && '.join(commands)}; status=$?; find . -name '*.cov' -delete; exit $status"


def mutant(task: Task, code: str) -> tuple[dict[str, str], str]:
    """XRepoTest has no mutation for Julia. Loading the changed package precompiles it again."""
    return _files(task, code), _run(task, "")


def _project(task: Task) -> str:
    return f"{_PROJECT}/{task.repository}"


def _files(task: Task, code: str) -> dict[str, str]:
    package = task.repository.removesuffix(".jl")
    return {_TEST: f'using Test\nusing {package}\n@testset "test_1" begin\n{code}\nend\n'}


def _run(task: Task, options: str) -> str:
    project = _project(task)
    return f"mv {_TEST} {project} && (cd {project} && julia --project=. {options} /baseline/counts.jl {_TEST})"
