"""`xrepotest merge`: make one run of its shards."""

import argparse
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.cli.execution import show_summary
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.results import junit
from pytest_xrepotest.results.layout import Output
from pytest_xrepotest.results.shards import merge


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="+", help="holds the output of one or more shards")
    parser.add_argument("--out", dest="target", metavar="DIR", type=Path, required=True, help="gets the merged files")
    common.add_options(parser, "fail_under")


def run(parsed: argparse.Namespace) -> int:
    thresholds, status = common.settings_from(parsed).fail_under, 0
    found = {file for folder in parsed.folders for file in folder.rglob("*.xml")}
    reports = sorted(file for file in found if parsed.target.resolve() not in file.resolve().parents)
    for merged in merge(parsed.folders, Output(parsed.target, show), common.registry()):
        show(f"== {merged.settings.model}")
        if not show_summary(merged.totals, merged.settings.model_copy(update={"fail_under": thresholds}), merged.gaps):
            status = 1
    if reports:
        target = parsed.target / "junit.xml"
        try:
            junit.write(target, [case for file in reports for case in junit.read(file)])
        except UsageError as error:
            raise UsageError(f"the results are merged, but {error}") from error
        show(f"merged {len(reports)} JUnit files into {target}")
    return status
