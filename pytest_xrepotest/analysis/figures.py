"""A leaderboard's figures, as SVG or PDF files."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from adjustText import adjust_text
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pytest_xrepotest.analysis import leaderboard
from pytest_xrepotest.analysis.leaderboard import HUMAN, MEAN, Standing
from pytest_xrepotest.analysis.paper import name_of
from pytest_xrepotest.analysis.result_sets import ALL, Leaderboard
from pytest_xrepotest.analysis.stats import Estimate
from pytest_xrepotest.analysis.tables import heading, shown
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.store.files import write_atomically

#: Names stay text, so a `$` starts no formula. Publishers refuse matplotlib's usual Type 3 fonts.
_STYLE: dict[Any, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "xrepotest",
    "pdf.fonttype": 42,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_PANELS_IN_A_ROW = 4
_Points = Mapping[str, tuple[Estimate, Estimate]]


def write_figures(
    boards: Sequence[Leaderboard], folder: Path, kind: str, language_for: Callable[[str], Language]
) -> None:
    with mpl.rc_context(_STYLE):
        for number, board in enumerate(boards, 1):
            for name, figure in _figures(board, language_for):
                figure.savefig(content := io.BytesIO(), format=kind, metadata=_NO_DATE[kind])
                prefix = f"board{number}-" if len(boards) > 1 else ""
                write_atomically(folder / f"{prefix}{name}.{kind}", [content.getvalue()])


def _figures(board: Leaderboard, language_for: Callable[[str], Language]) -> Iterator[tuple[str, Figure]]:
    by_scope = {scope: leaderboard.with_human(board, scope) for scope in leaderboard.scopes(board, MEAN)}
    wholes = {MEAN: "Mean", ALL: "Pooled"} if MEAN in by_scope else {}
    titles = {**{name: language_for(name).title for name in board.languages}, **wholes}
    metrics = leaderboard.metrics_of(board)
    for metric in metrics:
        yield metric, _by_language(board, {title: by_scope[scope] for scope, title in titles.items()}, metric)
    whole = by_scope.get(MEAN, by_scope[board.languages[0]])
    is_priced = all(each.cost for each in whole if each.entrant != HUMAN)
    spent = {each.entrant: each.for_a_task((each.cost if is_priced else each.tokens) or 0) for each in whole}
    scored = {each.entrant: score for each in whole if metrics and (score := each.estimates[metrics[0]])}
    if points := {name: (Estimate(spent[name], None), score) for name, score in scored.items() if spent[name]}:
        yield "cost", _scatter(board, points, "Cost a task" if is_priced else "Tokens a task", _axis(metrics[0]))
    pairs = {
        each.entrant: (each.estimates.get("line_coverage"), each.estimates.get("mutation_score")) for each in whole
    }
    if points := {name: (x, y) for name, (x, y) in pairs.items() if x and y}:
        yield "coverage-and-mutation", _scatter(board, points, _axis("line_coverage"), _axis("mutation_score"))


def _by_language(board: Leaderboard, panels: Mapping[str, Sequence[Standing]], metric: str) -> Figure:
    scored = (each.entrant for panel in reversed([*panels.values()]) for each in panel if each.estimates[metric])
    entrants = sorted(dict.fromkeys(scored), key=lambda each: each == HUMAN)
    across, down = min(len(panels), _PANELS_IN_A_ROW), -(-len(panels) // _PANELS_IN_A_ROW)
    figure = Figure(figsize=(min(7, 2 + 1.5 * across), down * (0.75 + 0.3 * len(entrants))), layout="constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False).flat
    for axes, (title, panel) in zip(grid, panels.items(), strict=False):
        for each in panel:
            if score := each.estimates[metric]:
                row = entrants.index(each.entrant)
                _point(axes, board, each.entrant, score, Estimate(row, None))
                axes.annotate(
                    f"{score.value:.1f}", (score.value, row), (0, 4), textcoords="offset points", ha="center", size=6
                )
        axes.set(title=title, xlim=(-8, 108), xticks=(0, 50, 100), ylim=(len(entrants) - 0.5, -0.8))
        axes.set_yticks(range(len(entrants)), [shown(name_of(board, each)) for each in entrants])
    for unused in figure.axes[len(panels) :]:
        unused.remove()
    figure.supxlabel(f"{_axis(metric)}, with 95% intervals", size=8)
    return figure


def _scatter(board: Leaderboard, points: _Points, x_label: str, y_label: str) -> Figure:
    figure = Figure(figsize=(4.5, 3.2), layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    for entrant, (x, y) in points.items():
        _point(axes, board, entrant, x, y)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.margins(0.15)
    figure.draw_without_rendering()
    labels = [axes.text(x.value, y.value, shown(name_of(board, name)), size=7) for name, (x, y) in points.items()]
    leader = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.5}
    adjust_text(labels, ax=axes, expand=(1.2, 1.8), iter_lim=200, arrowprops=leader)
    return figure


def _point(axes: Axes, board: Leaderboard, entrant: str, x: Estimate, y: Estimate) -> None:
    """A model has one colour in all figures."""
    colour, marker = ("black", "D") if entrant == HUMAN else (f"C{list(board.entrants).index(entrant)}", "o")
    axes.errorbar(x.value, y.value, _reaches(y), _reaches(x), marker, color=colour, markersize=3.5, linewidth=0.8)


def _reaches(estimate: Estimate) -> list[list[float]] | None:
    return [[abs(estimate.value - end)] for end in estimate.interval] if estimate.interval else None


def _axis(metric: str) -> str:
    return f"{heading(metric)} (%)"
