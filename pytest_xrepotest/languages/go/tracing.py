"""Runs each of a repository's tests alone, in a binary from `go test -c -cover`, to see what it enters."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go.cases import excerpt, is_test_function
from pytest_xrepotest.languages.go.command import COMPILE_FLAG, SHELL_SETUP, STARTS_GO, GoCommand, Listing, files_of
from pytest_xrepotest.languages.go.constraints import Build, choices
from pytest_xrepotest.languages.go.helpers import complaints
from pytest_xrepotest.languages.go.modules import own_modules
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with
from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.protocols import Completed, Files, Sandbox, Status, TracedTest, Tracer

_RUN = re.compile(r"^test (\S+) (PASS|SKIP|FAIL|NONE)\n((?:.+ \d+ \d+\n)*)", re.MULTILINE)
_BLOCK = re.compile(r"^((.+):(\d+)\.\d+,\d+\.\d+) \d+ (\d+)$", re.MULTILINE)
_STATUSES: dict[str, Status] = {"PASS": "passed", "SKIP": "skipped", "FAIL": "failed"}
#: No test has this name, so its run shows what loading and TestMain enter.
_NO_TEST = "-"
#: The binaries of so many packages are held at once, in the sandbox's memory.
_BATCH = 8


class _Tracing:
    def __init__(self, sandbox: Sandbox, files: Files, timeout: float) -> None:
        self._sandbox, self._files = sandbox, files
        self._go = GoCommand(sandbox)
        self._seconds_left = timeout
        self.problems: list[str] = []

    def of_module(self, folder: str) -> Iterator[TracedTest]:
        packages, complaint = self._go.packages(self._absolute(folder), "./...", Build())
        if not packages:
            self.problems.append(complaint)
        for batch in _batches([each for each in packages if _test_files(each)]):
            yield from self._of_packages(folder, batch, Build(), "./...")
        # A file that needs tags is judged with them, so the tests beside it run once more, for its sake alone.
        for (package, build), (listing, paths) in self._tagged(folder).items():
            for test in self._of_packages(folder, [listing], build, package) if _test_files(listing) else ():
                if lines := {path: test.lines[path] for path in paths if path in test.lines}:
                    yield replace(test, lines=lines)

    def _tagged(self, module: str) -> dict[tuple[str, Build], tuple[Listing, list[str]]]:
        found: dict[tuple[str, Build], tuple[Listing, list[str]]] = {}
        for path in self._files:
            if not path.endswith(".go") or path.endswith("_test.go") or is_vendored(path):
                continue
            if nearest_with(self._files, path, "go.mod") == module and len(list(choices(self._files[path]))) > 1:
                folder, name = posixpath.split(path)
                try:
                    build, listing = self._go.build_with(self._absolute(folder), name, self._files[path])
                except HarnessError as error:
                    if error.transient:
                        raise
                    continue
                if build != Build():
                    found.setdefault((listing["ImportPath"], build), (listing, []))[1].append(path)
        return found

    def _of_packages(self, module: str, packages: list[Listing], build: Build, cover: str) -> Iterator[TracedTest]:
        binaries = f"{self._sandbox.paths.stage}/binaries/"
        flags = ["-c", "-o", binaries, COMPILE_FLAG, "-ldflags=-s -w", "-covermode=count", f"-coverpkg={cover}"]

        def built_with(*more: str) -> Completed:
            command = build.command("test", *flags, *more, *(each["ImportPath"] for each in packages))
            return self._go.shell(f"rm -rf {shlex.quote(binaries)}; {shlex.join(command)}", self._absolute(module))

        built, refused = built_with(), set[str]()
        if not built.ok and len(packages) > 1:
            for listing in packages:
                yield from self._of_packages(module, [listing], build, cover)
            return
        if not built.ok:
            # What vet dislikes in other files is held against no test.
            refused = {name for name, _ in complaints(built.output)}
            built = built_with("-vet=off")
        if not built.ok:
            self.problems.append(built.output.strip())
            return
        for listing in packages:
            yield from self._run(module, listing, binaries + _binary(listing), _test_files(listing) - refused)

    def _run(self, module: str, listing: Listing, binary: str, names: set[str]) -> Iterator[TracedTest]:
        paths, module_path = self._sandbox.paths, listing["Module"]["Path"]
        folder = inside(module, "." + listing["ImportPath"].removeprefix(module_path))
        tests = self._tests_in([inside(folder, name) for name in sorted(names)])
        each_test = str(max(1, round(self._seconds_left / 4)))
        script = shlex.join(["sh", f"{paths.tools}/trace.sh", binary, paths.out, each_test, _NO_TEST, *tests])
        if any(STARTS_GO.encode() in self._files.get(inside(folder, name), b"") for name in names):
            script = f"{SHELL_SETUP}\n{script}"
        run = self._sandbox.run(script, timeout=max(1, self._seconds_left), cwd=self._absolute(folder))
        self._seconds_left -= run.seconds
        if run.timed_out:
            raise HarnessError(f"they ran over the time limit for builds, in {listing['ImportPath']}")
        report = (self._sandbox.read(f"{paths.out}/trace") or b"").decode(errors="replace")
        runs = {name: (result, _counts(profile)) for name, result, profile in _RUN.findall(report)}
        _, on_load = runs.get(_NO_TEST, ("", Counter()))
        for name, (result, counts) in runs.items():
            if name in tests and result in _STATUSES:
                lines: dict[str, set[int]] = {}
                for _, file, line in counts - on_load:
                    lines.setdefault(inside(module, "." + file.removeprefix(module_path)), set()).add(line)
                yield TracedTest(tests[name], name, _STATUSES[result], lines)

    def _tests_in(self, paths: Collection[str]) -> dict[str, str]:
        """Each test's file. A name that both the package and its external one have cannot be run alone."""
        declared = ((each, path) for path in paths for each in Source(self._files.get(path, b"")).declarations)
        found = [(each.names[0], path) for each, path in declared if is_test_function(each)]
        counts = Counter(name for name, _ in found)
        return {name: path for name, path in found if counts[name] == 1 and not name.startswith("Benchmark")}

    def _absolute(self, folder: str) -> str:
        return inside(self._sandbox.paths.repo, folder)


def _test_files(listing: Listing) -> set[str]:
    return files_of(listing, "TestGoFiles", "XTestGoFiles")


def _binary(listing: Listing) -> str:
    """As Go names it."""
    return posixpath.basename(re.sub(r"/v([2-9]|[1-9]\d+)$", "", listing["ImportPath"])) + ".test"


def _batches(packages: list[Listing]) -> Iterator[list[Listing]]:
    """One command for several packages spares loading the module for each. Their binaries need different names."""
    batch: dict[str, Listing] = {}
    for listing in packages:
        if len(batch) == _BATCH or _binary(listing) in batch:
            yield list(batch.values())
            batch = {}
        batch[_binary(listing)] = listing
    if batch:
        yield list(batch.values())


def _counts(profile: str) -> Counter[tuple[str, str, int]]:
    return Counter({(block, file, int(line)): int(count) for block, file, line, count in _BLOCK.findall(profile)})


def _trace(sandbox: Sandbox, files: Files, timeout: float) -> list[TracedTest]:
    tracing = _Tracing(sandbox, files, timeout)
    folders = [
        folder for folder in own_modules(files).values() if not re.search(r"(^|/)(vendor|testdata)/", f"{folder}/")
    ]
    tests = [test for folder in folders for test in tracing.of_module(folder)]
    if not tests and any(tracing.problems):
        raise HarnessError(next(filter(None, tracing.problems)))
    return tests


TRACER = Tracer(_trace, excerpt)
