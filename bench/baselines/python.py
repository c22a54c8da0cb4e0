"""XRepoTest has no Python. These are its steps for Ruby: a syntax check, a run, and a second run for coverage."""

from pytest_xrepotest import Task

_TEST = "test_temp.py"
_RUN = f"-m pytest -q -p no:cacheprovider {_TEST}"


def vary(answer: str, number: int) -> str:
    return f"{answer}\nANSWER_NUMBER = {number}\n"


def prepare(task: Task) -> str:
    return "python3 -m compileall -q --invalidation-mode=checked-hash ."


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    measure = f"python3 -m coverage run --branch --include={task.path_in_repository} {_RUN}"
    return {_TEST: code}, f"python3 -m py_compile {_TEST} && python3 {_RUN} && {measure} && python3 -m coverage json"


def mutant(task: Task, code: str) -> tuple[dict[str, str], str]:
    return {_TEST: code}, f"python3 {_RUN} -x"
