"""Judges answers and mutants with PHPUnit."""

import re
import shlex
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.languages.php import probes
from pytest_xrepotest.languages.php.answers import answer_file
from pytest_xrepotest.languages.php.clashes import LoadedHelpers
from pytest_xrepotest.languages.php.extensions import needs
from pytest_xrepotest.languages.php.names import full_name
from pytest_xrepotest.languages.php.packages import Package, Packages
from pytest_xrepotest.languages.php.runs import CleanRun, Placed, believed, evidence_of
from pytest_xrepotest.languages.php.syntax import declared_classes, never_declaring, without_other_bodies
from pytest_xrepotest.languages.php.trials import Trials
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.archives import pack_files

_CONTROL_TEST = Path(__file__).parent / "drivers" / "src" / "ControlTest.php"
_LINT = "php -n -l"
_LINTS_MANY_FILES_FROM = 80300
_LOAD_SECONDS = 60
#: An answer may declare a class that a fork server would already hold.
_TAKES_FRAMEWORK_NAMES = re.compile(
    r"\bclass_alias\b|\bnamespace\s+(PHPUnit|SebastianBergmann|DeepCopy|PharIo|PhpParser|TheSeer|staabm|Doctrine.Instantiator)\b",
    re.IGNORECASE,
)


class PhpRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._packages = Packages(sandbox)
        self._expects_mutants = False
        self._sound_files: set[tuple[str, bytes]] = set()
        self._loaded_helpers: dict[tuple[str, str], LoadedHelpers] = {}

    def expect_mutants(self, focal: Focal, mutants: Callable[[], Sequence[Mutant]]) -> None:
        self._expects_mutants = True

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        measures_usage, self._expects_mutants = self._expects_mutants, False
        placed = self._place(focal, code)
        report = self._clean_run(placed, timeout, measures_usage=measures_usage)

        # Whatever PHP has loaded it has compiled, so most answers need no syntax check.
        if (
            not report.has("entered")
            and not report.run.ok
            and (errors := self._focal_errors(placed.package, focal, placed.job["renamed"]))
        ):
            return Evidence(compiled=False, log=errors)
        if not (report.has("loaded") or report.has("entered")) and not (lint := self._lint(str(placed.job["test"]))).ok:
            return Evidence(compiled=False, log=lint.output)
        return evidence_of(report, focal, code, measures_coverage=bool(self._packages.toolchain.coverage))

    def control(self, focal: Focal, timeout: float) -> Evidence:
        package = self._packages.of(focal.path)
        self._demand_extensions(package, focal)
        self._demand_declaration(package, focal)
        if errors := self._focal_errors(package, focal):
            return Evidence(compiled=False, log=errors)
        return self.judge(focal, _CONTROL_TEST.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        if self._all_compile(focal, mutants):
            return {mutant.id for mutant in mutants}
        folder = f"{self._sandbox.paths.stage}/lint"
        files = {f"{index}.php": mutant for index, mutant in enumerate(mutants)}
        before, after = without_other_bodies(focal.source, focal.function)
        sources = {name: before + (mutant.focal.function.node.text or b"") + after for name, mutant in files.items()}
        self._sandbox.unpack(pack_files(sources), folder)
        one_by_one = "" if self._packages.toolchain.version >= _LINTS_MANY_FILES_FROM else "-n 1"
        # With display_errors off, only the short line that ends each check is printed.
        command = f"echo {' '.join(files)} | xargs {one_by_one} sh -c 'php -n -d display_errors=0 -l \"$@\"; true' sh"
        checked = self._sandbox.build(command, cwd=folder)
        lines = set(checked.output.splitlines())
        viable = {name for name in files if f"No syntax errors detected in {name}" in lines}
        if not checked.ok or any(f"Errors parsing {name}" not in lines for name in files.keys() - viable):
            raise HarnessError(f"php -l did not check every mutant: {checked.output[-2000:]}")
        return {files[name].id for name in viable}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        placed = self._place(focal, code)
        measured = clean.report if isinstance(clean, CleanRun) and clean.report.has("classes") else None
        report = measured or self._clean_run(placed, timeout, measures_usage=True)
        return Trials(self._packages, placed, report, timeout).run(mutants)

    def _all_compile(self, focal: Focal, mutants: Sequence[Mutant]) -> bool:
        """They mostly do, and the fork server of their trials shows that sooner than PHP can start."""
        source = never_declaring(focal, [mutant.focal.function for mutant in mutants])
        job: dict[str, object] = {"kind": "Compiling", "source": b64encode(source).decode()}
        return Report.of(self._packages.drive(self._packages.of(focal.path), job, _LOAD_SECONDS)).has("compiles")

    def _clean_run(self, placed: Placed, timeout: float, *, measures_usage: bool) -> Report:
        probed = probes.watched(placed.focal, counts_steps=measures_usage)
        job = {
            **placed.job,
            "kind": "Judge",
            "version": probed.encoded,
            "coverage": self._packages.toolchain.coverage,
            "measuresUsage": measures_usage,
        }
        source = probed.in_file(placed.focal.source) if job["onDisk"] else None
        report = believed(self._packages.drive(placed.package, job, timeout, source, covers=True))
        if report.has("unprobed") and not job["onDisk"]:
            # The focal file was loaded by a route that bypassed our wrapper.
            again = self._clean_run(
                replace(placed, job={**placed.job, "onDisk": True}), timeout, measures_usage=measures_usage
            )
            return replace(again, records=[*again.records, {"onDisk": True}])
        return report

    def _place(self, focal: Focal, code: str) -> Placed:
        """Put the answer in place, and describe it to the drivers."""
        repo, package = self._sandbox.paths.repo, self._packages.of(focal.path)
        answer = answer_file(code, has_composer=package.has_composer)
        path = f"{repo}/{focal.test_file}" if focal.test_file else package.test_path
        renaming = self._helpers(package, focal).giving_way_to(answer.source)
        self._sandbox.write(
            {f"{repo}/{each}": source for each, source in renaming.files.items()} | {path: answer.source}
        )
        job = {
            "test": path,
            "onDisk": package.job["onDisk"] or "stream_wrapper_unregister" in code,
            "renamed": {name: f"{repo}/{each}" for name, each in renaming.classes.items()},
            "focal": self._full_path(focal),
            "entryLine": probes.entry_line(focal.function),
            "classes": declared_classes(focal.source),
            "autoloaded": bool(focal.function.metadata.get("class_name")) and not answer.includes,
        }
        return Placed(replace(package, served=None) if _TAKES_FRAMEWORK_NAMES.search(code) else package, focal, job)

    def _helpers(self, package: Package, focal: Focal) -> LoadedHelpers:
        key = (package.root, focal.path if focal.path in package.helpers else "")
        if key not in self._loaded_helpers:
            others = {path: source for path, source in package.helpers.items() if path != focal.path}
            self._loaded_helpers[key] = LoadedHelpers(others)
        return self._loaded_helpers[key]

    def _focal_errors(self, package: Package, focal: Focal, renamed: object = ()) -> str:
        """Why a mutant does not compile. A focal file that came broken with the repository is a harness error."""
        if (focal.path, focal.source) in self._sound_files:
            return ""
        if focal.is_mutant:
            if not (check := self._lint(self._full_path(focal))).ok:
                return check.output or "the focal file does not compile"
        elif not (check := self._load(package, focal, renamed=renamed).run).ok:
            raise HarnessError(f"{focal.path} does not load even without a test: {check.output.strip()[-2000:]}")
        self._sound_files.add((focal.path, focal.source))
        return ""

    def _demand_extensions(self, package: Package, focal: Focal) -> None:
        found = needs(focal.source, self._packages.toolchain.extensions, package.extensions)
        undefined: set[str] = set()
        if names := sorted({name for need in found for name in need.names}):
            undefined.update(self._load(package, focal, names).strings("undefined"))
        if missing := sorted({need.extension for need in found if undefined.issuperset(need.names)}):
            raise HarnessError(f"{focal.path} needs a PHP extension that is not installed: {', '.join(missing)}")

    def _demand_declaration(self, package: Package, focal: Focal) -> None:
        """No test can enter a polyfill of what this PHP has."""
        function = focal.function
        if any(each.type == "if_statement" for each in ancestors(function.node)):
            name = full_name(function.metadata, function.name)
            if self._load(package, focal, [name]).strings("builtIn"):
                raise HarnessError(f"PHP has its own {name}, so it never declares the one in {focal.path}")

    def _load(self, package: Package, focal: Focal, names: Sequence[str] = (), renamed: object = ()) -> Report:
        job = {"kind": "Loading", "focal": self._full_path(focal), "renamed": renamed, "names": names}
        # It shares the fork server of the clean runs.
        return Report.of(self._packages.drive(package, job, _LOAD_SECONDS, covers=True))

    def _lint(self, path: str) -> Completed:
        return self._sandbox.build(f"{_LINT} {shlex.quote(path)}")

    def _full_path(self, focal: Focal) -> str:
        return f"{self._sandbox.paths.repo}/{focal.path}"
