"""Whether two sets of results differ by more than chance, task by task."""

import itertools
from collections.abc import Iterator, Sequence
from statistics import fmean

from pytest_xrepotest.analysis import stats
from pytest_xrepotest.analysis.leaderboard import POOLED, scopes
from pytest_xrepotest.analysis.result_sets import ALL, Leaderboard, ResultSet, TaskResult, tasks_in
from pytest_xrepotest.analysis.stats import Estimate
from pytest_xrepotest.analysis.tables import Cell, Table, precise
from pytest_xrepotest.errors import UsageError

_Pair = tuple[TaskResult, TaskResult]
_COLUMNS = (
    "judged in both",
    "selected in either",
    "first",
    "second",
    "difference",
    "by repository",
    "won",
    "lost",
    "p",
)
_NOTE = (
    "The difference is the second less the first, in points, with 95% bootstrap intervals over tasks and over whole "
    f"repositories. Adjusted p is Benjamini and Hochberg's, over the rows that have one. {POOLED}"
)


class Comparison:
    def __init__(self, first: Sequence[TaskResult], second: Sequence[TaskResult], metric: str, seed: int) -> None:
        self._metric, self._seed = metric, seed
        every, self._selected = _paired(first, second)
        self.pairs = [(a, b) for a, b in every if metric in a.scores and metric in b.scores]
        self._weights = [(a.weight(metric) + b.weight(metric)) / 2 for a, b in self.pairs]
        before, after = ([pair[side].scores[metric] for pair in self.pairs] for side in (0, 1))
        self._unweighted = [later - earlier for earlier, later in zip(before, after, strict=True)]
        self._before, self._after, self._changes = (
            stats.weighted(each, self._weights) for each in (before, after, self._unweighted)
        )
        self.won, self.lost = (
            [b for (_, b), change in zip(self.pairs, self._changes, strict=True) if sign * change > 1e-9]
            for sign in (1, -1)
        )
        self.test, self.p = stats.paired_test(self._before, self._after)
        repositories = [(a.language, a.repository) for a, _ in self.pairs]
        self._by_repository = stats.bootstrap(self._unweighted, seed, repositories, self._weights)

    def is_regression(self, alpha: float) -> bool:
        return self.p < alpha and fmean(self._changes) < 0

    def row(self) -> list[Cell]:
        change = fmean(self._changes)
        by_task = Estimate(change, stats.bootstrap(self._unweighted, self._seed, weights=self._weights))
        by_repository = Estimate(change, self._by_repository) if self._by_repository else None
        scores: list[Cell] = [fmean(self._before), fmean(self._after), by_task, by_repository]
        return [len(self.pairs), self._selected, *scores, len(self.won), len(self.lost), precise(self.p)]

    def sentence(self, first: str, second: str, alpha: float) -> str:
        change, metric = fmean(self._changes), self._metric
        facts = f"{fmean(self._after):.1f} against {fmean(self._before):.1f} on {len(self.pairs)} tasks"
        facts += f", {self.test} p = {self.p:.3g}"
        if self.p >= alpha:
            return f"The difference in {metric} between {second} and {first} could be chance: {facts}."
        direction = "better" if change > 0 else "worse"
        said = f"{second} is {direction} than {first} in {metric}, by more than chance: {facts}."
        if self._by_repository and self._by_repository[0] <= 0 <= self._by_repository[1]:
            said += " It varies so much among repositories that it may not hold for others."
        return said


def compare(
    first: Sequence[ResultSet], second: Sequence[ResultSet], metric: str, seed: int
) -> tuple[Comparison, Table]:
    """The comparison over all languages, and a table that also has each of them."""
    for side in (first, second):
        if len({each.language for each in side}) < len(side):
            raise UsageError(
                f"one side holds several results in a language: {', '.join(str(each.file.parent) for each in side)}"
            )
    whole = Comparison(tasks_in(first), tasks_in(second), metric, seed)
    if not whole.pairs:
        raise UsageError(f"no task has {metric} on both sides")
    languages = sorted({a.language for a, _ in whole.pairs})
    parts = {
        language: Comparison(tasks_in(first, language), tasks_in(second, language), metric, seed)
        for language in (languages if len(languages) > 1 else ())
    }
    adjusted = stats.corrected([each.p for each in parts.values()])
    rows: list[list[Cell]] = [[ALL if parts else languages[0], *whole.row(), None]]
    rows += [[language, *each.row(), precise(p)] for (language, each), p in zip(parts.items(), adjusted, strict=True)]
    return whole, Table(metric, ["language", *_COLUMNS, "adjusted p"], rows, _NOTE)


def warnings(first: Sequence[ResultSet], second: Sequence[ResultSet]) -> Iterator[str]:
    for a, b in itertools.product(first, second):
        for (name, x), y in zip(_conditions(a).items(), _conditions(b).values(), strict=True):
            if a.language == b.language and x != y and None not in (x, y):
                yield f"in {a.language}, the {name} differ ({x} and {y})"


def _conditions(result_set: ResultSet) -> dict[str, object]:
    return {
        "evaluators": result_set.evaluator,
        "task sets": str(result_set.suite.get("digest") or result_set.suite.get("name")),
        "images": result_set.summary.get("image"),
        "time limits": result_set.summary.get("timeout"),
    }


def significance(board: Leaderboard, metric: str, alpha: float, seed: int) -> Table:
    """Every pair of a board's models, over all languages and then in each. The two kinds are corrected apart."""
    pairs, (whole, *languages) = list(itertools.combinations(board.entrants, 2)), scopes(board)
    rows: list[list[Cell]] = []
    for family in ([whole], languages):
        found = []
        for scope, (a, b) in itertools.product(family, pairs):
            each = Comparison(tasks_in(board.entrants[a], scope), tasks_in(board.entrants[b], scope), metric, seed)
            found += [([scope, a, b], each)] if each.pairs else []
        adjusted = stats.corrected([each.p for _, each in found])
        for (names, each), p in zip(found, adjusted, strict=True):
            rows.append([*names, *each.row(), precise(p), "yes" if p < alpha else "no"])
    columns = ["language", "first model", "second model", *_COLUMNS, "adjusted p", "real"]
    return Table(
        f"{board.title}: {metric}",
        columns,
        rows,
        f"{_NOTE} The pooled rows and the languages' rows are adjusted apart.",
    )


def _paired(first: Sequence[TaskResult], second: Sequence[TaskResult]) -> tuple[list[_Pair], int]:
    """With the number of tasks on either side. Rows that XRepoTest renumbered go by their function, not their id."""
    by_id = {(each.language, each.task_id): each for each in second}
    by_function = {each.function: each for each in second}
    pairs = []
    for task in first:
        other = by_id.get((task.language, task.task_id))
        if other is None or other.function[:3] != task.function[:3]:
            other = by_function.get(task.function)
        if other:
            pairs.append((task, other))
    return pairs, len(first) + len(second) - len(pairs)
