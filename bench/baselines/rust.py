"""XRepoTest's commands for Rust: a type check, a run, a second build and run for coverage, and cargo-mutants."""

import re
import shlex

from pytest_xrepotest import Task

_FILTER = "tests_xrepotest"
_ORIGINAL = "focal.original"


def vary(answer: str, number: int) -> str:
    """A function under a new name is new to the incremental cache."""
    return re.sub(r"(#\[test\]\s+fn \w+)", rf"\1_{number}", answer)


def prepare(task: Task) -> str:
    return "cargo generate-lockfile --offline"


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    coverage = f"sh /baseline/llvm-cov.sh {shlex.quote(task.repository)} {_FILTER}"
    return _with_test(
        task, code, f"export RUSTFLAGS=-Awarnings; cargo check --tests && cargo test {_FILTER} && {coverage}"
    )


def cargo_mutants(task: Task, code: str) -> tuple[dict[str, str], str]:
    """Its report is `mutants.out/mutants.out/outcomes.json`. Survivors (2) and timeouts (3) are no failure."""
    words = [
        *("cargo", "mutants", "--file", task.path_in_repository, "--re", f"{task.function_name}$"),
        *("--output", "mutants.out", "--timeout", "900", "--no-times", "--no-shuffle"),
        # Debian's release has no --cargo-test-arg yet. What follows `--` goes to the same place.
        *("--", "--tests", _FILTER),
    ]
    return _with_test(task, code, f"{shlex.join(words)}; case $? in 0 | 2 | 3) ;; *) false ;; esac")


def _with_test(task: Task, code: str, commands: str) -> tuple[dict[str, str], str]:
    test = re.sub(r"\bmod tests\b", f"mod {_FILTER}", code, count=1)
    files = {task.path_in_repository: f"{task.file_content}\n\n{test}", _ORIGINAL: task.file_content}
    return files, f"({commands}); status=$?; cp {_ORIGINAL} {shlex.quote(task.path_in_repository)}; exit $status"
