"""Judges a Go test with one build, which also holds the mutants, and one run of the binary for each version."""

import contextlib
import math
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from string import Template

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go import mutation
from pytest_xrepotest.languages.go.assertions import may_assert
from pytest_xrepotest.languages.go.command import DRIVERS, SHELL_SETUP, STARTS_GO
from pytest_xrepotest.languages.go.coverage import Instrumented, Marks, random_number, with_probe
from pytest_xrepotest.languages.go.helpers import complaints
from pytest_xrepotest.languages.go.reports import from_all_processes, outcome_of, panics_in, tally_of
from pytest_xrepotest.languages.go.toolchain import EMBEDS, Toolchain
from pytest_xrepotest.languages.kit.mutants import control_killed, run_each
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.kit.syntax import body_of, spliced
from pytest_xrepotest.protocols import Completed, Driven, Driver, Evidence, Focal, Function, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate

#: A mutant may take this many steps, and so many more for each step of the original.
_SPARE_STEPS, _STEPS_FACTOR = 200_000, 100
_TIME_FACTOR = 10
#: On top of a mutant's CPU time, for one that sleeps or waits.
_SPARE_SECONDS = 2
#: More copies would cost the answers that fail more than a second build costs those that pass.
_MOST_BYTES_IN_ADVANCE = 100_000
_COUNTS_ALLOCATIONS = ("AllocsPer", "AllocedBytesPerOp", "MemAllocs", "ReadMemStats")
_HIDDEN_BLOCK = "a hidden line that never runs was reported as covered"


@dataclass
class _Switch:
    """The versions of the focal function that a binary holds."""

    #: By each version's text.
    keys: dict[str, int]
    mark: int = field(default_factory=random_number)


@dataclass(frozen=True)
class _Original:
    """What a test's run against the function as written showed, which its mutants are measured by."""

    cpu_limit: int
    most_steps: int
    panics: set[str]
    sees_the_probe: bool
    #: The test had the go command build the focal file, and ran the function in that.
    runs_from_disk: bool

    def shown(self, mutant: Mutant) -> bytes:
        return mutant.focal.source if self.runs_from_disk else mutant.shown


class GoRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._go = Toolchain(sandbox)
        self._instrumented: dict[str, Instrumented] = {}
        self._copies: mutation.Copies | None = None
        self._expected: Callable[[], Sequence[Mutant]] | None = None
        # These three are about the latest test.
        self._clean: Evidence | None = None
        self._switch: _Switch | None = None
        self._original: _Original | None = None

    def expect_mutants(self, focal: Focal, mutants: Callable[[], Sequence[Mutant]]) -> None:
        self._expected = mutants

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        expected, self._expected = self._expected, None
        self._clean = self._switch = self._original = None
        instrumented = self._instrumented.get(focal.function.text)
        if instrumented is None:
            instrumented, complaint = self._go.instrument(focal)
            if instrumented is None:
                self._go.demand_sound(focal, None)
                return Evidence(compiled=False, log=complaint)
            self._instrumented[focal.function.text] = instrumented
        marks, key = instrumented.new_marks(), random_number()
        function = with_probe(instrumented.function.text, self._go.probe, marks)
        built = self._build_in_advance(focal, code, expected, (key, instrumented.function), marks)
        built = built or self._go.build_test(focal, function, code, vet=True)
        if not built.ok:
            log = self._go.with_notice(built.output)
            self._go.demand_sound(focal, function)
            return Evidence(compiled=False, log=log)
        self._clean = self._evidence(focal, code, timeout, key, instrumented, marks)
        return self._clean

    def control(self, focal: Focal, timeout: float) -> Evidence:
        test = Template((DRIVERS / "control.go.in").read_text(encoding="utf-8"))
        return self.judge(focal, test.substitute(package=focal.function.metadata["package"]), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        while mutants:
            errors = self._go.check_types(focal, mutation.with_copies(focal, mutants))
            refused = mutation.refused(errors)
            if not refused:
                raise HarnessError(f"the mutants of {focal.path} cannot be checked: {errors.strip()[-2000:]}")
            mutants = [mutant for mutant in mutants if mutant.id not in refused]
            if mutation.TYPES_CHECKED in refused:
                break
        return {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        if clean is not self._clean:
            self._clean, self._switch, self._original = clean, None, None
        # What a test embeds is part of its binary, and must differ between mutants as the focal file does.
        embeds = EMBEDS in code
        switch = self._holding(focal, code, [] if embeds else [mutant.plain.function for mutant in mutants])
        if switch is None:
            return self._in_halves(focal, code, mutants, clean, timeout)
        original = self._original = self._original or self._run_original(focal, code, switch, clean, timeout)
        if embeds or original.sees_the_probe:
            self._switch = None
            return run_each(mutants, lambda mutant: self._built_alone(focal, code, mutant, original))
        return run_each(mutants, lambda mutant: self._fate(focal, code, mutant, switch, original))

    def _build_in_advance(
        self,
        focal: Focal,
        code: str,
        expected: Callable[[], Sequence[Mutant]] | None,
        clean: tuple[int, Function],
        marks: Marks,
    ) -> Completed | None:
        """One build for the clean run and the mutants. None if the clean run needs its own."""
        mutants: Sequence[Mutant] = ()
        if expected and EMBEDS not in code:
            # Only a test that passes is owed this error, and scoring raises it again.
            with contextlib.suppress(HarnessError):
                mutants = expected()
        if not 0 < len(mutants) * len(focal.function.text) <= _MOST_BYTES_IN_ADVANCE:
            return None
        switch, function = self._switched(focal, [focal.function, *(each.plain.function for each in mutants)], clean)
        built = self._go.build_test(focal, with_probe(function, self._go.probe, marks), code, vet=True)
        self._switch = switch if built.ok else None
        return built if built.ok or complaints(built.output) else None

    def _evidence(
        self, focal: Focal, code: str, timeout: float, key: int, instrumented: Instrumented, marks: Marks
    ) -> Evidence:
        # The flag that `go test` gives, with a limit that ours always comes before.
        flag = f"-test.timeout={max(600, math.ceil(20 * timeout))}s"
        driver = self._driver(focal, flag, self._mentions(focal, code, STARTS_GO))
        driven = self._sandbox.drive(driver, f"{key} 0 0", timeout=timeout)
        report = Report.of(driven)
        seen = set(from_all_processes(driven).numbers("block"))
        if not report.run.tampered and self._may_see_the_probe(focal, code, report):
            self._switch = None
            if self._go.build_test(focal, None, code, vet=False).ok:
                report = Report.of(self._sandbox.drive(driver, f"{key} 0 0", timeout=timeout))
        invoked = not seen.isdisjoint(marks.blocks)
        return Evidence(
            compiled=True,
            log=self._go.with_notice(report.run.output),
            run=report.run,
            tally=tally_of(report, invoked),
            invoked=invoked,
            lines=instrumented.lines(focal.function, marks, seen),
            tampered=_HIDDEN_BLOCK if marks.hidden in seen else next(iter(report.strings("tampered")), ""),
            asserts=None if may_assert(code, *self._go.surroundings(focal)) else False,
        )

    def _switched(
        self, focal: Focal, versions: Iterable[Function], clean: tuple[int, Function] | None = None
    ) -> tuple[_Switch, str]:
        if self._copies is None or _place(self._copies.focal) != _place(focal):
            self._copies = mutation.Copies(focal, self._go.probe)
        by_text = {version.text: version for version in versions}
        switch = _Switch({text: random_number() for text in by_text})
        by_key = {switch.keys[text]: version for text, version in by_text.items()}
        return switch, self._copies.under_keys(by_key, switch.mark, clean)

    def _holding(self, focal: Focal, code: str, versions: Sequence[Function]) -> _Switch | None:
        """Makes sure that the binary has these versions and the original."""
        versions = [focal.function, *versions]
        if self._switch is None or any(each.text not in self._switch.keys for each in versions):
            switch, function = self._switched(focal, versions)
            self._switch = switch if self._go.build_test(focal, function, code, vet=False).ok else None
        return self._switch

    def _in_halves(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        """All the copies together can be too much for the compiler's time or memory."""
        if len(mutants) == 1:
            return {mutants[0].id: Fate.SURVIVED}
        fates = self.run_mutants(focal, code, mutants[: len(mutants) // 2], clean, timeout)
        if control_killed(mutants, fates):
            return fates
        return fates | self.run_mutants(focal, code, mutants[len(mutants) // 2 :], clean, timeout)

    def _run_original(self, focal: Focal, code: str, switch: _Switch, clean: Evidence, timeout: float) -> _Original:
        limit = _cpu_limit(clean.run.seconds if clean.run else timeout, timeout)
        key = switch.keys[focal.function.text]
        driven = self._trial(focal, code, key, 0, limit, None)
        report = Report.of(driven)
        return _Original(
            cpu_limit=limit,
            most_steps=_SPARE_STEPS + _STEPS_FACTOR * max(from_all_processes(driven).numbers("steps"), default=0),
            panics=panics_in(driven, switch.mark),
            sees_the_probe=self._may_see_the_probe(focal, code, report),
            runs_from_disk=self._starts_go(focal, code) and self._runs_from_disk(focal, code, key, limit),
        )

    def _runs_from_disk(self, focal: Focal, code: str, key: int, cpu_limit: int) -> bool:
        mark, node = random_number(), focal.function.node
        inside = body_of(node).start_byte + 1
        function = spliced(focal.source, [(inside, inside, f"{self._go.probe}.FromDisk({mark});")], *node.byte_range)
        marked = self._go.with_function(focal, function.decode(errors="replace"))
        return mark in from_all_processes(self._trial(focal, code, key, 0, cpu_limit, marked)).numbers("disk")

    def _built_alone(self, focal: Focal, code: str, mutant: Mutant, original: _Original) -> Fate:
        switch, function = self._switched(mutant.plain, [mutant.plain.function])
        probed = None if original.sees_the_probe else function
        built = self._go.build_test(mutant.plain, probed, code, vet=False, shown=original.shown(mutant))
        return self._fate(focal, code, mutant, switch, original) if built.ok else Fate.SURVIVED

    def _fate(self, focal: Focal, code: str, mutant: Mutant, switch: _Switch, original: _Original) -> Fate:
        key, mark = switch.keys[mutant.plain.function.text], switch.mark
        steps = min(original.most_steps, 2**62)
        driven = self._trial(focal, code, key, steps, original.cpu_limit, original.shown(mutant))
        return outcome_of(driven, original.cpu_limit, panics_in(driven, mark) - original.panics)

    def _trial(self, focal: Focal, code: str, key: int, steps: int, cpu_limit: int, shown: bytes | None) -> Driven:
        # With no -test.timeout there is no timer, so the runtime notices a deadlock at once.
        driver = self._driver(focal, "-test.failfast", self._starts_go(focal, code))
        return self._sandbox.drive(
            driver, f"{key} {steps} {cpu_limit}", timeout=cpu_limit + _SPARE_SECONDS, source=shown
        )

    def _driver(self, focal: Focal, flag: str, prepares_go: bool) -> Driver:
        command = f"exec {shlex.join([self._go.binary, '-test.v', '-test.paniconexit0', flag])}"
        if prepares_go:
            command = f"{SHELL_SETUP}\n{command}"
        return Driver(command, cwd=self._go.folder(focal))

    def _starts_go(self, focal: Focal, code: str) -> bool:
        """The word alone is usual as test data, and to prepare Go takes longer than a mutant's run."""
        return all(self._mentions(focal, code, word) for word in (STARTS_GO, "os/exec"))

    def _may_see_the_probe(self, focal: Focal, code: str, report: Report) -> bool:
        """Calls to the probe can keep a function from being inlined, and so make it allocate."""
        return report.has("failed") and any(self._mentions(focal, code, word) for word in _COUNTS_ALLOCATIONS)

    def _mentions(self, focal: Focal, code: str, word: str) -> bool:
        return word in code or self._go.mentions(focal, word)


def _cpu_limit(clean_seconds: float, timeout: float) -> int:
    return max(1, math.ceil(min(timeout, _TIME_FACTOR * clean_seconds)))


def _place(focal: Focal) -> tuple[bytes, int]:
    return focal.source, focal.function.node.start_byte
