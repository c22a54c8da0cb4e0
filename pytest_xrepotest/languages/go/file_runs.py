"""Chosen files of a repository's tests, under `go test` in their packages."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pytest_xrepotest.languages.go import own_tests
from pytest_xrepotest.languages.go.cases import cases_in, is_test_file, is_test_function, without_cases
from pytest_xrepotest.languages.go.constraints import likely
from pytest_xrepotest.languages.go.modules import import_path, own_folder, own_modules
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.kit.file_runs import despite_other_tests, free_path, staged, summed, write_files
from pytest_xrepotest.languages.kit.manifests import inside
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import FileRequest, FileRunner, Files, Sandbox, SuiteRun
from pytest_xrepotest.store.trees import Changes

_BLOCK = re.compile(r"^(.+)/([^/]+):([0-9]+)\.[0-9]+,([0-9]+)\.[0-9]+ [0-9]+ ([0-9]+)$", re.MULTILINE)
_RULES = (
    "Write for the standard `testing` package, in a file such as `reproduce_test.go` in the folder of the package that "
    "it tests. Give the file its package clause and its imports, and give its helpers names that no other test uses."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    paths, setup = sandbox.paths, ""
    if request.shown:
        overlay = {"Replace": staged(sandbox, {path: files[path] for path in request.shown})}
        sandbox.write({f"{paths.stage}/overlay": json.dumps(overlay).encode()})
        write_files(sandbox, request.shown)
        # In the environment, it also holds for a program that a test builds.
        setup = f'GOFLAGS="$GOFLAGS -overlay={paths.stage}/overlay"'
    counted = ",".join(sorted({import_path(files, path) for path in request.counted}))
    commands, profiles = [], list[str]()
    for folder, words, pattern in _selections(files, request.files):
        if counted:
            profiles.append(f"{paths.out}/profile-{len(profiles)}")
            words += ["-covermode=count", f"-coverpkg={counted}", f"-coverprofile={profiles[-1]}"]
        commands.append((folder, f"{shlex.join(words)} {own_tests.OPTIONS} {pattern}"))

    def run() -> SuiteRun:
        done = own_tests.run_commands(sandbox, commands, timeout, setup)
        reports = [(sandbox.read(each) or b"").decode(errors="replace") for each in profiles]
        counts = [each for report in reports for each in _counts(files, report, request.counted)]
        # A panic ends the program before it writes its counts.
        return replace(done, hits=summed(counts) if counts else None)

    return despite_other_tests(sandbox, run, partial(_without_others, files, request.files))


def _selections(files: Files, chosen: Sequence[str]) -> Iterator[tuple[str, list[str], str]]:
    """The folder of each command, its words, and the packages that it tests."""
    if not chosen:
        yield from ((module, ["go", "test"], "./...") for module in own_tests.modules_of(files))
    for folder in sorted(set(map(posixpath.dirname, chosen))):
        sources = [files[path] for path in chosen if posixpath.dirname(path) == folder]
        names = [each.names[0] for source in sources for each in cases_in(Source(source)) if is_test_function(each)]
        yield folder, likely(sources[0]).command("test", f"-run=^({'|'.join(names)})$"), "."


def _without_others(files: Files, chosen: Sequence[str]) -> Changes:
    folders = set(map(posixpath.dirname, chosen))
    near = {path: files[path] for path in files if not is_test_file(path) or posixpath.dirname(path) in folders}
    return {path: left for path, left in without_cases(near).items() if path not in chosen}


def _counts(files: Files, profile: str, counted: Sequence[str]) -> list[tuple[str, int, int]]:
    """A line that several blocks share ran as often as the busiest of them."""
    modules, most = own_modules(files), dict[tuple[str, int], int]()
    for package, name, first, last, count in _BLOCK.findall(profile):
        if (path := inside(own_folder(modules, package) or ".", name)) in counted:
            for line in range(int(first), min(int(last), len(files[path])) + 1):
                most[path, line] = max(int(count), most.get((path, line), 0))
    return [(path, line, count) for (path, line), count in most.items()]


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    """A suite's method or a spec is run by a test that may be in any file of its package."""
    cases = {path: cases_in(Source(files[path])) for path in written if is_test_file(path)}
    whole = {posixpath.dirname(path) for path, found in cases.items() if not all(map(is_test_function, found))}
    return [
        path for path in sorted(files) if cases.get(path) or (is_test_file(path) and posixpath.dirname(path) in whole)
    ]


def _place(files: Files, code: str) -> str:
    """In the outermost package of the name that the code gives."""
    wanted = Source(code.encode(errors="replace")).package.removesuffix("_test")
    clause = re.compile(rb"^package %s\b" % re.escape(wanted).encode(), re.MULTILINE)
    sources = (path for path in files if path.endswith(".go") and role_of(path, None) == "code")
    nearest = min(
        (path for path in sources if clause.search(files[path])), key=lambda each: each.count("/"), default=""
    )
    return free_path(files, posixpath.dirname(nearest) or ".", "{}_test.go")


FILE_RUNNER = FileRunner(_run, _choose, _place, _RULES)
