"""Carries out a plan for a command, prints its summary, and writes the reports that were asked for."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from junitparser import TestCase

from pytest_xrepotest.analysis.reports import write_reports
from pytest_xrepotest.cli.common import progress_bar, registry, show
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.results import junit, terminal
from pytest_xrepotest.results.totals import Totals
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.threads import run_items
from pytest_xrepotest.settings import Settings


class RunReports:
    """Gathers what `--junitxml` and `--html` need, over all the experiments of one command."""

    def __init__(self, parsed: argparse.Namespace) -> None:
        self._parsed = parsed
        self.cases: list[TestCase] = []
        self.result_files: list[Path] = []

    def add(self, plan: Plan, totals: Totals) -> None:
        if self._parsed.junitxml:
            self.cases += junit.cases(plan, totals.results)
        self.result_files += [folder / self._parsed.output_file for folder in totals.folders]


@contextmanager
def run_reports(parsed: argparse.Namespace, settings: Settings) -> Iterator[RunReports]:
    """As under pytest, a run that stops early still gets its reports."""
    for option, path in (("--junitxml", parsed.junitxml), ("--html", settings.html)):
        if path and path.is_dir():
            raise UsageError(f"{option} must name a file, and {path} is a folder")
    reports = RunReports(parsed)
    try:
        yield reports
    finally:
        if reports.cases:
            junit.write(parsed.junitxml, reports.cases)
            show(f"JUnit: {parsed.junitxml}")
        if settings.html and reports.result_files:
            write_reports(reports.result_files, {"html": settings.html}, registry())
            show(f"report: {settings.html}")


def execute(plan: Plan, workers: int, reports: RunReports | None = None) -> int:
    """As in XRepoTest, a test that fails is a result and no failure of the command."""
    with ExitStack() as shown:

        def ready() -> Callable[[], object]:
            show(f"{len(plan.entries())} tasks of {plan.task_set.name}, sandbox {plan.provider.name}")
            return shown.enter_context(progress_bar("judging", len(plan.items))).update

        totals = run_items(plan, workers, ready)
    if reports:
        reports.add(plan, totals)
    is_met = show_summary(totals, plan.settings)
    if totals.stop_reason:
        raise XRepoTestError(f"stopped early: {totals.stop_reason}")
    return int(not (is_met and totals.overall["judged"]))


def show_summary(totals: Totals, settings: Settings, gaps: Sequence[str] = ()) -> bool:
    """Return whether the run has no gaps and meets its thresholds."""
    faults = (f"harness error: {cause}" for cause in totals.faults)
    show("\n".join([*terminal.summary_lines(totals, settings), *faults, *(f"incomplete: {gap}" for gap in gaps)]))
    if not settings.fail_under:
        return not gaps
    missed = [*gaps, *terminal.missed_thresholds(totals, settings)]
    show(f"fail-under: {'; '.join(missed) or 'met'}")
    return not missed
