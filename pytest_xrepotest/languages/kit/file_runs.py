"""What languages share in running chosen files of tests."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from pytest_xrepotest.languages.kit.exporting import file_names, free_label
from pytest_xrepotest.languages.kit.manifests import inside, table
from pytest_xrepotest.languages.kit.reports import Report, reported
from pytest_xrepotest.protocols import Completed, Files, Hits, Sandbox, SuiteRun
from pytest_xrepotest.store.trees import Changes


def free_path(files: Files, folder: str, form: str) -> str:
    """For a new file of tests. `form` is its name, such as `test_{}.py`."""
    taken = file_names(files)
    return inside(folder, form.format(free_label("reproduce", lambda each: form.format(each).lower() in taken)))


def staged(sandbox: Sandbox, contents: Files) -> dict[str, str]:
    """Put each text where a run can read it. Return those places, by the absolute paths that they stand for."""
    places = {path: f"{sandbox.paths.stage}/text-{number}" for number, path in enumerate(contents)}
    sandbox.write({place: contents[path] for path, place in places.items()})
    return {f"{sandbox.paths.repo}/{path}": place for path, place in places.items()}


def write_files(sandbox: Sandbox, changes: Changes) -> None:
    """Until the next reset. The paths are relative to the repository."""
    sandbox.write({f"{sandbox.paths.repo}/{path}": content for path, content in changes.items()})


def despite_other_tests(sandbox: Sandbox, run: Callable[[], SuiteRun], without: Callable[[], Changes]) -> SuiteRun:
    """For tests that are built with others. One of those may no longer build, or have the name of a chosen one."""
    whole = run()
    if whole.compiled or whole.timed_out or not (changes := without()):
        return whole
    write_files(sandbox, changes)
    alone = run()
    return alone if alone.compiled else whole


def driven_run(run: Completed, report: bytes) -> SuiteRun:
    """From a driver's `[name, status]` lines, and its records `error`, `unloaded`, `unbuilt` and `hits`."""
    records = Report.parse(run, report)
    counts = [
        (path, int(line), count)
        for record in records.records
        for path, lines in table(record, "hits").items()
        for line, count in table(lines).items()
        if line.isdecimal() and type(count) is int
    ]
    return replace(
        SuiteRun.of(run, reported(report), compiled=not records.has("unbuilt")),
        errors=set(records.strings("error")),
        unloaded=set(records.strings("unloaded")),
        hits=summed(counts) if records.has("hits") else None,
    )


def lcov_counts(report: bytes, repo: str) -> Iterable[tuple[str, int, int]]:
    for section in report.decode(errors="replace").split("end_of_record"):
        if file := re.search(rf"^SF:{re.escape(repo)}/(.*)", section, re.MULTILINE):
            lines = re.findall(r"^DA:([0-9]+),([0-9]+)", section, re.MULTILINE)
            yield from ((inside(".", file[1]), int(line), int(count)) for line, count in lines)


def summed(counts: Iterable[tuple[str, int, int]]) -> Hits:
    """Each item is a path, a line and a count."""
    hits: dict[str, Counter[int]] = {}
    for path, line, count in counts:
        hits.setdefault(path, Counter())[line] += count
    return hits
