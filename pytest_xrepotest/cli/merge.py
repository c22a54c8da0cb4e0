"""`xrepotest merge`: make one run of its shards."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, show
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results import terminal
from pytest_xrepotest.results.layout import Output
from pytest_xrepotest.results.shards import merge
from pytest_xrepotest.store.files import storage_faults


def declare(commands: Commands) -> None:
    parser = commands.add_parser("merge", help="merge the results and JUnit files of a run's shards")
    parser.add_argument(
        "folders", metavar="DIR", type=Path, nargs="+", help="a shard's output folder, or one above several"
    )
    parser.add_argument("--out", dest="target", metavar="DIR", type=Path, required=True, help="gets the merged files")
    common.add_options(parser, ("fail_under",))
    parser.set_defaults(command=_merge)


def _merge(parsed: argparse.Namespace) -> int:
    thresholds, status = common.settings_from(parsed).fail_under, 0
    reports = sorted(
        {
            file
            for folder in parsed.folders
            for file in folder.rglob("*.xml")
            if parsed.target.resolve() not in file.resolve().parents
        }
    )
    for merged in merge(parsed.folders, Output(parsed.target, show), Registry()):
        totals, settings = merged.totals, merged.settings.model_copy(update={"fail_under": thresholds})
        missed = [*merged.gaps, *(terminal.missed_thresholds(totals, settings) if thresholds else ())]
        for line in (
            f"== {settings.model}",
            *terminal.summary_lines(totals, settings),
            *(f"incomplete: {each}" for each in merged.gaps),
        ):
            show(line)
        if thresholds:
            show(f"fail-under: {'; '.join(missed) or 'met'}")
        status |= bool(missed)
    if reports:
        _merge_junit(reports, parsed.target / "junit.xml")
    return status


def _merge_junit(files: Sequence[Path], target: Path) -> None:
    from junitparser import JUnitXml, JUnitXmlError, TestSuite

    suite = TestSuite("pytest")
    for file in files:
        try:
            suite.add_testcases([case for each in JUnitXml.fromfile(str(file)) for case in each])
        except (JUnitXmlError, SyntaxError) as error:
            raise UsageError(f"the results are merged, but {file} is no JUnit report: {error}") from error
    merged = JUnitXml()
    merged.add_testsuite(suite)
    merged.update_statistics()  # type: ignore[no-untyped-call]
    with storage_faults(target):
        merged.write(str(target))
    show(f"merged {len(files)} JUnit files into {target}")
