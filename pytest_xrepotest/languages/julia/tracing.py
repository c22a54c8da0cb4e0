"""Finds the test sets that reach each function, with Julia's own coverage, and makes answers of them."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from tree_sitter import Node

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.cases import TestFiles, erased, is_entry_file, is_test_file
from pytest_xrepotest.languages.julia.command import suite_command
from pytest_xrepotest.languages.julia.projects import project_of
from pytest_xrepotest.languages.julia.syntax import as_function, functions, recover
from pytest_xrepotest.languages.julia.units import WHOLE_FILE, units_of
from pytest_xrepotest.languages.kit.syntax import ancestors, text, walk
from pytest_xrepotest.protocols import Files, Sandbox, Status, TracedTest, Tracer
from pytest_xrepotest.store.jsonl import json_lines


def _announced(source: bytes, units: Iterable[tuple[int, Node]]) -> bytes:
    """With a call of the driver before and after each unit, on the same lines."""
    for number, node in sorted(units, key=lambda each: -each[1].start_byte):
        separator = b"\n" if node.parent is None else b"; "
        enter, leave = (b"Main.XRepoTestTrace.%s(%d)" % (name, number) for name in (b"enter", b"leave"))
        start, end = node.start_byte, node.end_byte
        source = b"".join([source[:start], enter, b"; ", source[start:end], separator, leave, source[end:]])
    return source


def _trace(sandbox: Sandbox, files: Files, timeout: float) -> Sequence[TracedTest]:
    tests, paths = TestFiles(files), sandbox.paths
    listed: list[tuple[str, str]] = []
    for path, source in tests.sources.items():
        units = units_of(tests, path)
        numbered = [(number, each) for number, own in enumerate(units.values(), len(listed)) for each in own]
        listed += [(path, name) for name in units]
        if units:
            sandbox.write({f"{paths.repo}/{path}": _announced(source, numbered)})
    statuses: dict[int, list[Status]] = defaultdict(list)
    lines: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    output = ""
    for entry in filter(is_entry_file, tests.sources):
        folder = posixpath.dirname(f"{paths.repo}/{entry}")
        project = project_of(sandbox, entry)
        options = [f"--code-coverage=@{paths.repo}", f"--load={paths.tools}/trace_own_tests.jl"]
        command = suite_command(paths, project, folder, options, [f"{paths.out}/trace", project.package])
        run = sandbox.run(command, timeout=timeout)
        if run.timed_out:
            # Half a trace would be kept, and its other functions would seem to have no tests.
            raise HarnessError("they ran over --xrepotest-build-timeout")
        output += run.output
        for number, status, ran in json_lines(sandbox.read(f"{paths.out}/trace")):
            statuses[number] += [status] if status else []
            for file, numbers in ran.items():
                lines[number][file.removeprefix(f"{paths.repo}/")].update(numbers)
    if output and not any(statuses.values()):
        raise HarnessError(f"no test came to an end:\n{output}")
    reached = {file for ran in lines.values() for file in ran if file in files and not is_test_file(file)}
    headings = {file: set(_headings(files[file])) for file in reached}
    return [
        TracedTest(
            *listed[number],
            max(found, key=("skipped", "passed", "failed").index),
            {file: ran - headings[file] for file, ran in lines[number].items() if file in reached},
        )
        for number, found in statuses.items()
        if found
    ]


def _headings(source: bytes) -> Iterator[int]:
    """The lines that also run when an inner function is defined, or when default arguments are filled in."""
    for function in functions(source):
        is_long = function.node.type == "function_definition" and function.end_line > function.start_line
        if is_long or any(map(as_function, ancestors(function.node))):
            yield function.start_line


def _excerpt(files: Files, path: str, names: Collection[str]) -> str:
    tests = TestFiles(files)
    units = {} if WHOLE_FILE in names else units_of(tests, path)
    code = erased(tests.sources[path], (node for name, own in units.items() if name not in names for node in own))
    return "\n".join([*_borrowed(tests, path, code), code.decode(errors="replace")])


def _borrowed(tests: TestFiles, path: str, code: bytes) -> Iterator[str]:
    """The test cases that the code calls from other files, since the sandbox lacks them."""
    others = (each for file, root in tests.roots.items() if file != path for each in kinds.statements(root))
    cases = {kinds.routine_name(each): each for each in others if tests.is_case_function(each)}
    for own in kinds.top_level(tests.roots[path]):
        cases.pop(kinds.routine_name(own), None)
    waiting = [recover(code)] if cases else []
    while waiting:
        for node in walk(waiting.pop()):
            if node.type == "identifier" and (case := cases.pop(text(node), None)):
                waiting.append(case)
                yield text(case)


TRACER = Tracer(_trace, _excerpt)
