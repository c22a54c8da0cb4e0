"""Runs each of a repository's own tests as Cargo builds it, and sees which functions it enters."""

import posixpath
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import inside, table, table_of
from pytest_xrepotest.languages.kit.syntax import body_of, spliced
from pytest_xrepotest.languages.rust import cases, coverage, reports, syntax, toolchain
from pytest_xrepotest.languages.rust.cargo import Cargo, Invocation, Program
from pytest_xrepotest.languages.rust.doctests import examples
from pytest_xrepotest.languages.rust.driving import variables_for
from pytest_xrepotest.languages.rust.targets import Package, Target, manifest_folders
from pytest_xrepotest.protocols import Files, Sandbox, Status, TracedTest, Tracer
from pytest_xrepotest.store.jsonl import json_lines

#: A function, as its file and its first line.
_Place = tuple[str, int]
_RANKS = ("skipped", "passed", "failed")
_RESULT = re.compile(r"test (\S+) ([0-9]+) (\w*).*")


@dataclass
class _Result:
    status: Status = "skipped"
    entered: set[_Place] = field(default_factory=set)

    def add(self, other: "_Result") -> None:
        self.status = max(self.status, other.status, key=_RANKS.index)
        self.entered |= other.entered


@dataclass(frozen=True)
class _Run:
    """Of one test program."""

    #: By the file and the name of a case.
    results: Mapping[tuple[str, str], _Result]
    compiled: frozenset[_Place] = frozenset()


class _Tracing:
    def __init__(self, sandbox: Sandbox, files: Files, timeout: float) -> None:
        self._sandbox, self._files = sandbox, files
        self._seconds_left = timeout
        self._cargo, self._cases = Cargo(sandbox), cases.Cases(files)
        rustc = Invocation(sandbox.paths.repo, {}, "rustc", ())
        self._toolchain = toolchain.prepared(sandbox, rustc, "trace", for_tracing=True)
        self._complaints: list[str] = []
        self._probed = self._probe_rewritten_functions()

    def tests(self) -> list[TracedTest]:
        if self._toolchain.llvm is None:
            raise HarnessError("this Rust toolchain has no llvm-cov and llvm-profdata")
        results: dict[tuple[str, str], _Result] = {}
        for folder in manifest_folders(self._files):
            if table(table_of(self._files, folder, "Cargo.toml"), "package"):
                for key, result in self._of_package(folder):
                    results.setdefault(key, _Result()).add(result)
        if self._complaints and not results and self._probed:
            # A macro may refuse the probe, which must not cost the other functions their tests.
            self._sandbox.reset()
            self._complaints, self._probed = [], {}
            return self.tests()
        if self._complaints and not results:
            raise HarnessError(self._complaints[0])
        return [TracedTest(*key, result.status, _by_file(result.entered)) for key, result in results.items()]

    def _of_package(self, folder: str) -> Iterator[tuple[tuple[str, str], _Result]]:
        """As answers are judged: more features count only for a test or a function that needs them."""
        try:
            package = self._cargo.package(inside(self._sandbox.paths.repo, f"{folder}/Cargo.toml"))
        except HarnessError as error:
            if error.transient:
                raise
            self._complaints.append(str(error))
            return
        widest = self._widest(package)
        for target in package.tested:
            narrow = self._run(target)
            yield from narrow.results.items()
            if target.plus(widest) == target:
                continue
            for key, result in self._run(target.plus(widest)).results.items():
                usual = narrow.results.get(key)
                if usual is None:
                    yield key, result
                elif usual.status == result.status:
                    yield key, _Result(result.status, result.entered - narrow.compiled)

    def _widest(self, package: Package) -> frozenset[str]:
        if not package.tested or not self._built(package.tested[0]):
            return frozenset()
        return package.widest(package.tested[0], lambda target: bool(self._built(target))).features

    def _built(self, target: Target) -> Program | None:
        built = self._cargo.program(target, [*self._toolchain.coverage_options, *self._toolchain.options])
        if isinstance(built, str):
            self._complaints.append(f"Cargo cannot build them:\n{built.strip()}")
            return None
        return built

    def _run(self, target: Target) -> _Run:
        sandbox, built = self._sandbox, self._built(target)
        if built is None:
            return _Run({})
        paths, started = sandbox.paths, time.monotonic()
        each_test, llvm = str(max(1, round(self._seconds_left / 4))), str(self._toolchain.llvm)
        words = ["sh", f"{paths.tools}/trace.sh", paths.out, each_test, llvm, built.path, paths.repo]
        variables = variables_for(built, self._toolchain)
        command = shlex.join([*words, *built.objects])
        run = sandbox.run(command, timeout=max(1, self._seconds_left), cwd=target.package_folder, env=variables)
        self._seconds_left -= min(run.seconds, time.monotonic() - started)
        if run.timed_out:
            raise HarnessError("they ran over --xrepotest-build-timeout")
        listing, mapped, report = (sandbox.read(f"{paths.out}/{name}") for name in ("listing", "functions", "tests"))
        functions = dict(_functions(reports.decoded(mapped), paths.repo))
        listed = {each.get("name"): each for each in map(table, json_lines(listing))}
        root = posixpath.relpath(target.root_file, paths.repo)
        results: dict[tuple[str, str], _Result] = {}
        for name, result in _results(reports.decoded(report), functions | self._probed):
            entry = listed.get(name, {})
            file = posixpath.relpath(built.invocation.path_of(entry.get("source_path", "")), paths.repo)
            if key := self._cases.making(root, name, file, entry.get("start_line", 0)):
                results.setdefault(key, _Result()).add(result)
        return _Run(results, frozenset(functions.values()))

    def _probe_rewritten_functions(self) -> dict[str, _Place]:
        """LLVM may not know a function that a macro rewrote. Return each one by the note that its probe leaves."""
        places: dict[str, _Place] = {}
        probe = self._toolchain.probe
        for file, source in self._cases.sources.items():
            splices = []
            for function in filter(coverage.is_under_macro, syntax.functions(source)):
                if not (syntax.is_test(function.node) or self._cases.modules.is_test_only(file, function.node)):
                    start = syntax.inside_start(body_of(function.node))
                    splices.append((start, start, f" extern crate {probe}; {probe}::reach({len(places)}); ".encode()))
                    places[f'{{"reached": {len(places)}}}'] = file, function.start_line
            if splices:
                self._sandbox.write({f"{self._sandbox.paths.repo}/{file}": spliced(source, splices)})
        return places


def _functions(lcov: str, repo: str) -> Iterator[tuple[str, _Place]]:
    """By symbol."""
    file = ""
    for line in lcov.split("\n"):
        if line.startswith("SF:"):
            file = posixpath.relpath(line.removeprefix("SF:"), repo)
        elif found := re.fullmatch(r"FN:([0-9]+),(?:[0-9]+,)?(.+)", line):
            yield found[2], (file, int(found[1]))


def _results(report: str, functions: Mapping[str, _Place]) -> list[tuple[str, _Result]]:
    """From the report of `drivers/trace.sh`."""
    found: list[tuple[str, _Result]] = []
    for line in report.split("\n"):
        if test := _RESULT.fullmatch(line):
            statuses: dict[tuple[str, str], Status] = {("0", "ok"): "passed", ("0", "ignored"): "skipped"}
            found.append((test[1], _Result(statuses.get((test[2], test[3]), "failed"))))
        elif found and line == "started a build":
            found[-1][1].status = "skipped"
        elif found and (place := functions.get(line.removeprefix("entered "))):
            found[-1][1].entered.add(place)
    return found


def _by_file(places: set[_Place]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for file, line in sorted(places):
        lines.setdefault(file, []).append(line)
    return lines


def _trace(sandbox: Sandbox, files: Files, timeout: float) -> Sequence[TracedTest]:
    return _Tracing(sandbox, files, timeout).tests()


TRACER = Tracer(_trace, cases.excerpt, examples=examples)
