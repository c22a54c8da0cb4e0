"""`xrepotest matrix`: run the models and modes of one file, and report on them together."""

import argparse
from pathlib import Path

from pytest_xrepotest.analysis.reports import write_reports
from pytest_xrepotest.analysis.tables import Cell, Table, formatted, precise
from pytest_xrepotest.cli import common, report_options
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.cli.execution import execute
from pytest_xrepotest.cli.matrix_file import ASSUMED_REPLY_TOKENS, forecast, read_matrix
from pytest_xrepotest.errors import XRepoTestError
from pytest_xrepotest.results.layout import DETAILED, place_of, variant_name
from pytest_xrepotest.run.plan import Plan


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="only estimate the uncached calls and their cost")
    report_options.add_report_files(parser)
    common.add_workers(parser)


def run(parsed: argparse.Namespace) -> int:
    plans = [common.plan(settings) for settings in read_matrix(parsed.file)]
    # A mistake in the last model must not wait until the first is paid for.
    names = [f"{variant_name(plan.settings)}, {plan.settings.mode_folder} ({plan.model.description})" for plan in plans]
    if parsed.dry_run:
        return _show_forecast(plans)
    status, files = 0, []
    targets = {"html": plans[0].settings.html or plans[0].settings.out / "report.html"}
    targets |= report_options.report_files(parsed)
    for name in names:
        plan = plans.pop(0)
        show(f"== {name}")
        try:
            status |= execute(plan, parsed.workers)
        except XRepoTestError as error:
            show(f"error: {str(error).replace('--xrepotest-', '')}")
            status = 1
        places = sorted({place_of(plan.settings, entry.language) for entry in plan.entries()})
        files += [file for place in places if (file := plan.settings.out / "results" / place / DETAILED).is_file()]
    if files:
        ranked = write_reports(files, targets, common.registry(), all_tasks=parsed.all_tasks)
        show(f"\n{ranked}wrote {', '.join(map(str, targets.values()))}")
    return status


def _show_forecast(plans: list[Plan]) -> int:
    rows: list[list[Cell]] = []
    calls, costs = 0, list[float | None]()
    for plan in plans:
        (needed, usage), settings = forecast(plan), plan.settings
        cost = settings.cost(usage) if needed else 0.0
        calls, costs = calls + needed, [*costs, cost]
        tokens = (usage.prompt_tokens, usage.completion_tokens)
        rows.append([variant_name(settings), settings.mode_folder, len(plan.items), needed, *tokens, precise(cost)])
    unpriced = " and those without prices" if None in costs else ""
    note = (
        f"{calls} calls, for about {sum(filter(None, costs)):.2f}{unpriced}. "
        f"A reply is taken to be as long as the cached ones, or else {ASSUMED_REPLY_TOKENS:,} tokens. "
        "Reasoning, repair and agents can cost many times that."
    )
    columns = ["model", "mode", "items", "calls", "tokens in", "tokens out", "cost"]
    show(formatted([Table("Not cached yet", columns, rows, note)]).rstrip())
    return 0
