"""Runs an answer against mutants, within limits that follow from its clean run."""

import json
import math
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from pytest_xrepotest.languages.kit.mutants import batch_limit, run_each, run_trials
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.languages.php import probes
from pytest_xrepotest.languages.php.packages import Packages
from pytest_xrepotest.languages.php.runs import Placed, believed
from pytest_xrepotest.languages.php.splitting import split
from pytest_xrepotest.languages.php.syntax import end_of_imports
from pytest_xrepotest.protocols import Driven, Focal, Mutant, Trial
from pytest_xrepotest.records import Fate

# Each limit is a fixed allowance, plus a multiple of what the clean run used.
_SPARE_STEPS, _STEP_FACTOR = 1000, 10
_SPARE_CPU_SECONDS, _CPU_FACTOR = 1, 10
_SPARE_BYTES, _MEMORY_FACTOR = 64 << 20, 4
#: Code that would run in another way under `eval`.
_NEEDS_A_FILE = re.compile(rb"\A(?!(?-i:<\?php)\s)|__FILE__|__halt_compiler", re.IGNORECASE)


class _ShortcutFailed(Exception):
    """No trial began, or one could not tell its outcome."""


class Trials:
    def __init__(self, packages: Packages, placed: Placed, clean: Report, timeout: float) -> None:
        self._packages, self._placed, self._clean, self._timeout = packages, placed, clean, timeout
        self._on_disk = placed.job["onDisk"] or clean.has("onDisk")
        # The file of an anonymous class can be loaded many times, and only the first is served by our wrapper.
        reloads = any(each.type == "anonymous_class" for each in ancestors(placed.focal.function.node))
        self._runs_from_disk = reloads or clean.has("startsProcesses")
        self._job = {
            **placed.job,
            "onDisk": self._on_disk,
            "raised": clean.strings("raised"),
            "installedAs": _as_installed(placed.focal),
            "mostSteps": _SPARE_STEPS + _STEP_FACTOR * sum(clean.numbers("steps")),
        }

    def run(self, mutants: Sequence[Mutant]) -> dict[str, Fate]:
        if not self._packages.toolchain.forks:
            return run_each(mutants, self._in_a_new_process)
        for shortcuts in self._shortcuts():
            with suppress(_ShortcutFailed):
                fates = run_trials(mutants, partial(self._in_one_driver, shortcuts))
                if _may_be_spoilt(mutants, fates):
                    break
                return fates
        return run_trials(mutants, partial(self._in_one_driver, {}))

    def _shortcuts(self) -> list[dict[str, object]]:
        """How far a driver can go before it forks: no further than where the focal file loads. The fastest is first."""
        package, loaded_by = self._placed.package, self._clean.strings("focalLoadedBy")
        is_eager = loaded_by == ["project"] or self._placed.focal.path in package.autoloaded
        if package.leaves_traces or package.job["onDisk"] or (is_eager and package.runs_own_code):
            return []
        is_autoloaded = self._job["autoloaded"] and not (loaded_by or is_eager or self._on_disk or self._runs_from_disk)
        late: dict[str, object] = {
            "forksLate": True,
            "defersFiles": is_eager,
            "declaresEarly": loaded_by != ["answer"],
            "rehearses": not package.runs_own_code,
            "preloaded": next(iter(self._clean.values("classes")), {}),
            "split": split(self._placed.focal) if is_autoloaded else None,
        }
        return [late] if package.runs_own_code else [{**late, "callsDirectly": True}, late]

    def _in_one_driver(self, shortcuts: Mapping[str, object], mutants: Sequence[Mutant]) -> Driven:
        seconds = math.ceil(self._timeout)
        job = {
            **self._job,
            "kind": "Mutants",
            "mostSeconds": seconds,
            "mostCpuSeconds": round(_SPARE_CPU_SECONDS + _CPU_FACTOR * self._clean.values("cpuSeconds")[0]),
            "mostBytes": _SPARE_BYTES + _MEMORY_FACTOR * max(self._clean.numbers("bytes"), default=0),
        }
        # An isolated test's process knows only its trial's request.
        repeated = {**self._placed.package.job, **job} if self._clean.has("startsProcesses") else {}
        trials = [
            Trial(json.dumps({**repeated, "version": version}), file) for version, file in map(self._sources, mutants)
        ]
        limit = batch_limit(mutants, seconds + 1)
        driven = self._packages.drive(self._placed.package, {**job, **shortcuts}, limit, trials=trials)
        if shortcuts and (not driven.trials or Report.parse(driven.run, driven.trials[-1]).has("gaveUp")):
            raise _ShortcutFailed
        return driven

    def _in_a_new_process(self, mutant: Mutant) -> Fate:
        version, file = self._sources(mutant)
        job = {**self._job, "kind": "Judge", "version": version, "hasCanary": False}
        report = believed(self._packages.drive(self._placed.package, job, self._timeout, file))
        if report.has("exhausted"):
            return Fate.TIMEOUT
        is_new_error = not set(report.strings("raised")) <= set(self._clean.strings("raised"))
        return Fate.ASSERTION if report.strings("cause") == ["assertion"] and not is_new_error else report.outcome()

    def _sources(self, mutant: Mutant) -> tuple[probes.Encoded, bytes]:
        """The function that PHP compiles, and the file that the test finds."""
        probed = probes.budgeted(self._placed.focal, mutant.focal)
        if not (self._on_disk or self._runs_from_disk):
            return probed.encoded, mutant.shown
        file = (probed if self._on_disk else probed.for_any_process()).in_file(mutant.focal.source)
        # A tool that rewrites files as they load would miss what is evaluated.
        if mutant.decoy and not self._on_disk and not _NEEDS_A_FILE.search(file):
            from_start = replace(probed, before=0, text=file[: probed.before] + probed.text)
            return from_start.encoded, _running(file, mutant.decoy, end_of_imports(mutant.focal.function))
        return probed.encoded, file


def _as_installed(focal: Focal) -> str:
    namespace = str(focal.function.metadata.get("namespace", ""))
    return str(PurePosixPath(*namespace.split("\\"), PurePosixPath(focal.path).name))


def _running(source: bytes, decoy: bytes, at: int) -> bytes:
    """A file that reads as the decoy and runs as the source, so that starting a process does not escape decoys."""
    code = b64encode(source.removeprefix(b"<?php"))
    return decoy[:at] + b"return eval(\\base64_decode('%s')) ?? 1; __halt_compiler(); " % code + decoy[at:]


def _may_be_spoilt(mutants: Sequence[Mutant], fates: Mapping[str, Fate]) -> bool:
    """Loading code early can upset a test, which then fails on every control."""
    witnesses = [each for each in mutants if each.is_control] or mutants
    return all(fates[each.id].is_kill for each in witnesses if each.id in fates)
