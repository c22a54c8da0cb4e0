"""XRepoTest's commands for Ruby: a syntax check, a run, and a second run for coverage."""

import shlex

from pytest_xrepotest import Task

_SPEC = "spec/temp_spec.rb"
_CHECK_AND_RUN = f"ruby -c {_SPEC} && bundle exec rspec --format progress {_SPEC}"


def vary(answer: str, number: int) -> str:
    return f"{answer}\nANSWER_NUMBER = {number}\n"


def prepare(task: Task) -> str:
    return "bundle install --local"


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    wrapper = '"$(cat /baseline/coverage.rb)"'
    coverage = f"FOCAL_FILE={shlex.quote(task.path_in_repository)} bundle exec ruby -I spec -I lib -e {wrapper} {_SPEC}"
    return {_SPEC: code}, f"{_CHECK_AND_RUN} && {coverage}"


def mutant(task: Task, code: str) -> tuple[dict[str, str], str]:
    return {_SPEC: code}, f"bundle exec rspec --format progress {_SPEC}"
