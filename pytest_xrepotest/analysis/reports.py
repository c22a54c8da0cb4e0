"""Writes the reports over stored results."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.files import write_atomically

KINDS = ("html", "markdown", "latex", "csv")


def write_reports(folders: Iterable[Path], targets: Mapping[str, Path], registry: Registry) -> str:
    """`targets` are by kind. Return the leaderboard as text."""
    # SciPy takes a second to import, which no run without a report should pay.
    from pytest_xrepotest.analysis import gains, html_report, leaderboard, result_sets, tables

    boards = result_sets.leaderboards_of(result_sets.load(folders, registry))
    ranked = [leaderboard.ranking(board) for board in boards]
    for kind, path in targets.items():
        if kind == "html":
            write_atomically(path, html_report.page(boards, registry.language))
        else:
            # A paper has no room for a row for each function.
            functions = [] if kind == "latex" else [table for board in boards for table in gains.by_function(board)]
            write_atomically(path, [tables.formatted([*ranked, *functions], kind).encode()])
    return tables.formatted(ranked)
