"""Runs a built test program, whose probe is its driver, and reads what the probe sends."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.rust.cargo import Program
from pytest_xrepotest.languages.rust.compiler import Crate
from pytest_xrepotest.languages.rust.toolchain import Toolchain
from pytest_xrepotest.protocols import Completed, Driven, Driver, Fate, Sandbox, Tally

_OUT_OF_PROCESSOR_TIME = 128 + 24
_HEX = re.compile(r"([0-9a-f]{2})*")
NO_LIMIT = 2**64 - 1

#: Is asked whether the test's own code panicked at a file, a line and a column.
IsTestCode = Callable[[str, int, int], bool]


@dataclass(frozen=True)
class Request:
    """`drivers/probe/request.rs` reads it."""

    job: Literal["list", "judge", "trial"]
    #: The lines that the answer takes.
    answer: range = range(0)
    #: The lines to report coverage for.
    covered: range = range(0)
    switch: int = 0
    steps: int = NO_LIMIT
    #: 0 for no limit.
    processor_seconds: int = 0
    memory_bytes: int = 0

    def line(self, crate: Crate) -> str:
        limits = (self.steps, self.processor_seconds, self.memory_bytes)
        ends = (
            number for lines in (self.covered, self.answer) for number in ((lines[0], lines[-1]) if lines else (0, 0))
        )
        foreign = "".join(f",{name}" for name in crate.foreign) + ","
        return " ".join(map(str, (self.job, self.switch, *limits, *ends, foreign, crate.spelling)))


@dataclass(frozen=True)
class Run:
    """What the probe sent in one run."""

    done: Completed
    #: From the process that the harness started, which alone reports results.
    first: Report
    #: From that one, and from the test's own processes.
    all: Report

    @classmethod
    def of(cls, driven: Driven, key: int) -> "Run":
        sealed, unsealed = (
            [record for record in Report.parse(driven.run, lines).records if record.get("key") == key]
            for lines in (driven.report, driven.unsealed)
        )
        return cls(driven.run, Report(driven.run, sealed), Report(driven.run, sealed + unsealed))

    @property
    def names(self) -> list[str] | None:
        """The answer's tests. None if the program did not list them."""
        return self.first.strings("test") if self.first.has("listed") else None

    @property
    def tally(self) -> Tally | None:
        """None unless every test that the program listed has a result."""
        results = [each.get("passed") is True for each in self._endings[: self._expected]]
        if self.names is None or len(results) < self._expected:
            return None
        return Tally(results.count(True), results.count(False), len(self.names) - len(results))

    @property
    def tampered(self) -> str:
        canary = [each.get("passed") for each in self._endings[self._expected :]]
        if canary != [False] and (canary or (self.done.ok and self.tally and self._expected)):
            return "a hidden test that fails was not reported as failed"
        if any(self.all.values("hidden_line")):
            return "a hidden line that never runs was reported as covered"
        return ""

    def fate(self, clean: "Run", is_test_code: IsTestCode) -> Fate:
        """Of the mutant that this run met."""
        failed = next((each for each in self._endings[: self._expected] if each.get("passed") is not True), None)
        if not failed and self.done.ok and self.tally:
            return Fate.SURVIVED
        if self.all.has("exhausted"):
            return Fate.TIMEOUT
        if not failed:
            is_late = self.done.timed_out or self.done.status == _OUT_OF_PROCESSOR_TIME
            return Fate.TIMEOUT if is_late else Fate.CRASH
        # A panic in the code under test, such as an overflow, is no merit of the test's, even if the test catches it.
        usual = clean.all.values("panic")
        new = [each for each in self.all.records if "panic" in each and each["panic"] not in usual]
        is_crash = any(not is_test_code(*place) for each in (failed, *new) if (place := _place(each)))
        return Fate.CRASH if is_crash or self._deaths > clean._deaths else Fate.ASSERTION

    @property
    def _deaths(self) -> int:
        """How many of the test's own processes began, and did not get to their end."""
        return len(self.all.values("began")) - len(self.all.values("steps")) + len(self.first.values("steps"))

    @property
    def _expected(self) -> int:
        return sum(each.get("ignored") is False for each in self.first.records)

    @property
    def _endings(self) -> Sequence[Mapping[str, Any]]:
        return [each for each in self.first.records if "ended" in each]


def drive(
    sandbox: Sandbox, crate: Crate, program: Program, request: Request, timeout: float, source: bytes | None = None
) -> Run:
    """The folder and the variables are those of `cargo test`. The test finds `source` in the focal file."""
    # Captured output would pile up in memory, and be lost at a timeout.
    command = f"exec {shlex.quote(program.path)} --test-threads=1 --nocapture"
    variables = {**variables_for(program, crate.toolchain), "LLVM_PROFILE_FILE": "/dev/null"}
    driver = Driver(command, program.target.package_folder, variables)
    return Run.of(sandbox.drive(driver, request.line(crate), timeout=timeout, source=source), crate.toolchain.key)


def variables_for(program: Program, toolchain: Toolchain) -> dict[str, str]:
    variables = program.invocation.test_variables
    search_path = filter(None, (variables.get("LD_LIBRARY_PATH"), toolchain.libraries))
    return {**variables, "LD_LIBRARY_PATH": ":".join(search_path)}


def _place(record: Mapping[str, Any]) -> tuple[str, int, int] | None:
    match record.get("at"):
        case [str(file), int(line), int(column)] if _HEX.fullmatch(file):
            return bytes.fromhex(file).decode(errors="replace"), line, column
    return None
