"""A repository's own tests, under `go test` in each of its modules."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_xrepotest.languages.go.command import SHELL_SETUP
from pytest_xrepotest.languages.go.tracing import TRACER
from pytest_xrepotest.languages.kit.manifests import folders_with
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Files, OwnTests, Sandbox, Status, SuiteRequest, SuiteRun
from pytest_xrepotest.store.jsonl import json_lines

_STATUSES: dict[object, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
# Vet's checks change with Go's version, and would stop the tests of older commits.
OPTIONS = "-json -vet=off -count=1 -timeout=0 -ldflags='-s -w'"
_LOG_CHARACTERS = 64 * 1024


def run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest | None = None) -> SuiteRun:
    """A request's options are whole `go test` commands, since some must come before the word."""
    request = request or SuiteRequest()
    shuffle = "" if request.order.seed is None else f"-shuffle={request.order.seed}"
    commands = [f"{shlex.join(each)} {OPTIONS} {shuffle} ./..." for each in (("go", "test"), *request.options)]
    return run_commands(sandbox, [(module, command) for module in modules_of(files) for command in commands], timeout)


def modules_of(files: Files) -> list[str]:
    return [each for each in folders_with(files, "go.mod") if role_of(f"{each}/", None) == "code"] or ["."]


def run_commands(sandbox: Sandbox, commands: Iterable[tuple[str, str]], timeout: float, setup: str = "") -> SuiteRun:
    """Each is a folder, and a `go test` with the `OPTIONS` to run there."""
    report = f"{sandbox.paths.out}/events"
    steps = (
        f"(cd {shlex.quote(f'./{folder}')} && {command}) >>{shlex.quote(report)} || status=$?"
        for folder, command in commands
    )
    done = sandbox.run("\n".join([SHELL_SETUP, setup, *steps, "exit ${status:-0}"]), timeout=timeout)
    events = [each for each in json_lines(sandbox.read(report)) if isinstance(each, dict)]
    ends = (each for each in events if each.get("Test") and str(each.get("Action")) in _STATUSES)
    results = [(_name(each), _STATUSES[each["Action"]]) for each in ends]
    green = {name for name, status in results if status != "failed"}
    log = "".join(str(each.get("Output", "")) for each in events if _name(each) not in green)[-_LOG_CHARACTERS:]
    compiled = not any(each.get("FailedBuild") for each in events)
    return SuiteRun.of(replace(done, output=done.output + log), results, compiled=compiled)


def _name(event: dict[str, Any]) -> str:
    return f"{event.get('Package')}::{event.get('Test')}"


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = path.endswith("_test.go") and b"*testing.T)" in source
    return (len(source), Path(__file__).with_name("canaries.go.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(run, r"(^|/)(go\.(mod|sum|work|work\.sum)$|vendor/)", canaries=_canaries, tracer=TRACER)
