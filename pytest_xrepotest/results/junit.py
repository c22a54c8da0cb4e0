"""JUnit files for runs without pytest. Their cases have the names and properties that pytest's would have."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, JUnitXmlError, Properties, Property, Skipped, TestCase, TestSuite

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Outcome, printable
from pytest_xrepotest.results.layout import module_id
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.rows import properties
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.tasks.selection import Selection


def cases(selection: Selection, results: Mapping[str, Result]) -> Iterator[TestCase]:
    """One for each selected item, also if the run stopped before it."""
    classname = module_id(selection.settings).replace("/", ".")
    for name in selection.items:
        case = TestCase(f"test_task[{name}]", classname)
        if name in results:
            _fill(case, selection, name, results[name])
        else:
            case.result = [Skipped("not judged: the run stopped")]
        yield case


def read(path: Path) -> list[TestCase]:
    try:
        return [case for suite in JUnitXml.fromfile(str(path)) for case in suite]
    except (JUnitXmlError, SyntaxError) as error:
        raise UsageError(f"{path} is no JUnit report: {error}") from error


def write(path: Path, cases: Iterable[TestCase]) -> None:
    suite, report = TestSuite("pytest"), JUnitXml()
    suite.add_testcases(list(cases))
    report.add_testsuite(suite)
    report.update_statistics()
    write_atomically(path, [report.tostring()])


def _fill(case: TestCase, selection: Selection, name: str, result: Result) -> None:
    benchmark, settings, verdict = selection.benchmark, selection.settings, result.verdict
    listed, measures = Properties(), benchmark.measures(verdict)
    for key, value in properties(selection.task_of(name), result.answer, verdict, measures, bool(settings.repair)):
        listed.add_property(Property(key, printable(str(value))))
    case.append(listed)
    kind: type[Error | Failure | Skipped]
    if verdict.outcome is Outcome.HARNESS_ERROR:
        kind, text = Error, f"{verdict.outcome}: {verdict.reason}\n{verdict.log}"
    elif verdict.outcome is Outcome.NO_OWN_TEST:
        kind, text = Skipped, f"{verdict.outcome}: {verdict.reason}"
    else:
        kind, text = Failure, benchmark.feedback(verdict, settings.gates) or ""
    if text := printable(text).strip():
        outcome = kind(text.partition("\n")[0])
        outcome.text = text
        case.append(outcome)
