"""XRepoTest's commands for Go: three builds and two runs for each answer."""

import re
import shlex
from pathlib import PurePosixPath

from pytest_xrepotest import Task


def vary(answer: str, number: int) -> str:
    return f"{answer}\nvar answerNumber = {number}\n"


def prepare(task: Task) -> str:
    return "[ -d vendor ] || GO111MODULE=on go mod download"


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    run = f"-run {_pattern(code)}"
    return _in_package(task, code, "go test -c", f"go test -v {run}", f"go test -coverprofile=coverage.out {run}")


def mutant(task: Task, code: str) -> tuple[dict[str, str], str]:
    return _in_package(task, code, f"go test -run {_pattern(code)}")


def _pattern(code: str) -> str:
    names = re.findall(r"^func (Test\w*)", code, re.MULTILINE)
    return shlex.quote(f"^({'|'.join(names)})$")


def _in_package(task: Task, code: str, *commands: str) -> tuple[dict[str, str], str]:
    folder = PurePosixPath(task.path_in_repository).parent
    setup = (
        f"cd {shlex.quote(f'./{folder}')}",
        "export GO111MODULE=on",
        "find . -maxdepth 1 -name '*_test.go' ! -name temp_test.go -delete",
    )
    return {str(folder / "temp_test.go"): code}, f"({' && '.join((*setup, *commands))})"
