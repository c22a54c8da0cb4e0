"""Writes the reports over stored results."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.files import write_atomically

KINDS = ("html", "markdown", "latex", "csv")
#: Each of these fills a folder.
FIGURES = ("svg", "pdf")


def check_kinds(kinds: Iterable[str]) -> None:
    if set(kinds) & set(FIGURES) and not (find_spec("matplotlib") and find_spec("adjustText")):
        raise UsageError("figures need the extra `figures`: pip install 'pytest-xrepotest[figures]'")


def write_reports(
    folders: Iterable[Path], targets: Mapping[str, Path], registry: Registry, *, all_tasks: bool = False
) -> str:
    """`targets` are by kind. Return the leaderboard as text."""
    # SciPy takes a second to import, which no run without a report should pay.
    from pytest_xrepotest.analysis import gains, html_report, leaderboard, paper, result_sets, tables

    boards = result_sets.leaderboards_of(result_sets.load(folders, registry), all_tasks=all_tasks)
    ranked = [leaderboard.ranking(board) for board in boards]
    for kind, path in targets.items():
        if kind == "html":
            write_atomically(path, html_report.page(boards, registry.language))
        elif kind in FIGURES:
            from pytest_xrepotest.analysis.figures import write_figures

            write_figures(boards, path, kind, registry.language)
        else:
            scores = (
                ranked
                if kind == "csv"
                else [each for board in boards for each in paper.tables(board, registry.language)]
            )
            # A paper has no room for a row for each function.
            functions = [] if kind == "latex" else [table for board in boards for table in gains.by_function(board)]
            write_atomically(path, [tables.formatted([*scores, *functions], kind).encode()])
    return tables.formatted(ranked)
