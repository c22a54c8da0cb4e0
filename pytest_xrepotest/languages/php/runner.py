"""Judges answers and mutants with PHPUnit."""

import json
import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import batch_limit, run_in_batches, run_on_disk
from pytest_xrepotest.languages.kit.reports import Report, report_path
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, spliced
from pytest_xrepotest.languages.php import probes
from pytest_xrepotest.languages.php.answers import answer_file
from pytest_xrepotest.languages.php.clashes import LoadedHelpers
from pytest_xrepotest.languages.php.coverage import covered_lines
from pytest_xrepotest.languages.php.extensions import needs
from pytest_xrepotest.languages.php.names import full_name
from pytest_xrepotest.languages.php.packages import Package, Packages
from pytest_xrepotest.languages.php.syntax import declared_classes, without_other_bodies
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.archives import pack_files

_CONTROL_TEST = Path(__file__).parent / "drivers" / "src" / "ControlTest.php"
_LINT = "php -n -l"
_LINTS_MANY_FILES_FROM = 80300
_LOAD_SECONDS = 60


class PhpRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._packages = Packages(sandbox)
        self._report = report_path(sandbox)
        self._sound_files: set[tuple[str, bytes]] = set()
        self._loaded_helpers: dict[tuple[str, str], LoadedHelpers] = {}

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        package = self._packages.of(focal.path)
        coverage = self._packages.toolchain.coverage
        edits = probes.watched(focal.function)
        job = {**self._place(package, focal, code), "edits": probes.encoded(edits), "coverage": coverage}
        if job["onDisk"]:
            self._sandbox.write({self._full_path(focal): spliced(focal.source, edits)})
        report = self._run("judge.php", package, job, timeout)

        # Whatever PHP has loaded it has compiled, so most answers need no syntax check.
        if (
            not report.has("entered")
            and not report.run.ok
            and (errors := self._focal_errors(package, focal, job["renamed"]))
        ):
            return Evidence(compiled=False, log=errors)
        if not report.has("loaded") and not (lint := self._lint(str(job["test"]))).ok:
            return Evidence(compiled=False, log=lint.output)

        body = body_of(focal.function.node)
        inner_lines = range(body.start_point.row + 2, body.end_point.row + 1)
        hits = set(report.numbers("ran"))
        # Where the focal file was loaded by a route that bypassed the probe, only coverage shows a call.
        invoked = report.has("entered") or (report.has("unprobed") and not hits.isdisjoint(inner_lines))
        lines = covered_lines(focal.function, hits) if report.has("ran") else None
        return replace(report.evidence(focal.function), invoked=invoked, lines=lines, measures_coverage=bool(coverage))

    def control(self, focal: Focal, timeout: float) -> Evidence:
        package = self._packages.of(focal.path)
        self._demand_extensions(package, focal)
        self._demand_declaration(package, focal)
        if errors := self._focal_errors(package, focal):
            return Evidence(compiled=False, log=errors)
        return self.judge(focal, _CONTROL_TEST.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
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
        package = self._packages.of(focal.path)
        job = self._place(package, focal, code)
        if job["onDisk"]:
            return run_on_disk(self._sandbox, focal, mutants, lambda: self._run("judge.php", package, job, timeout))
        if not self._packages.toolchain.forks:
            raise HarnessError("mutation needs PHP's pcntl and posix extensions")
        plan, seconds = f"{self._sandbox.paths.stage}/mutants.json", math.ceil(timeout)
        edits = partial(probes.budgeted, focal.function)

        def in_memory(waiting: Sequence[Mutant]) -> Report:
            versions = [(mutant.id, edits(mutant.focal)) for mutant in waiting]
            content = {"original": edits(focal), "mutants": versions, "timeout": seconds}
            self._sandbox.write({plan: json.dumps(content).encode()})
            tail = f"{shlex.quote(plan)} >/dev/null 2>&1"
            return self._run("mutants.php", package, job, batch_limit(waiting, seconds), tail)

        return run_in_batches(mutants, in_memory)

    def _place(self, package: Package, focal: Focal, code: str) -> dict[str, object]:
        """Put the answer in place, and describe it to the drivers."""
        repo = self._sandbox.paths.repo
        answer = answer_file(code, has_composer=package.has_composer)
        path = f"{repo}/{focal.test_file}" if focal.test_file else package.test_path
        renaming = self._helpers(package, focal).giving_way_to(answer.source)
        self._sandbox.write(
            {f"{repo}/{each}": source for each, source in renaming.files.items()} | {path: answer.source}
        )
        return {
            "test": path,
            "onDisk": package.job["onDisk"] or "stream_wrapper_unregister" in code,
            "renamed": {name: f"{repo}/{each}" for name, each in renaming.classes.items()},
            "report": self._report,
            "focal": self._full_path(focal),
            "classes": declared_classes(focal.source),
            "autoloaded": bool(focal.function.metadata.get("class_name")) and not answer.includes,
        }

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
        path = self._full_path(focal)
        check = self._lint(path)
        if not check.ok and focal.is_mutant:
            return check.output or "the focal file does not compile"
        if check.ok and not focal.is_mutant:
            check = self._load(package, focal, renamed=renamed).run
        if not check.ok and not focal.is_mutant:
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
        job = {"focal": self._full_path(focal), "report": self._report, "renamed": renamed}
        return self._run("load.php", package, job, _LOAD_SECONDS, shlex.quote(json.dumps(names)))

    def _run(self, driver: str, package: Package, job: dict[str, object], timeout: float, tail: str = "") -> Report:
        return Report.read(self._sandbox, self._packages.run(driver, package, job, timeout, tail))

    def _lint(self, path: str) -> Completed:
        return self._sandbox.build(f"{_LINT} {shlex.quote(path)}")

    def _full_path(self, focal: Focal) -> str:
        return f"{self._sandbox.paths.repo}/{focal.path}"
