"""Who did best, by model, mode and language."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_xrepotest.analysis.result_sets import ALL, ORIGINAL, Leaderboard, ResultSet, TaskResult, tasks_in
from pytest_xrepotest.analysis.stats import Estimate, estimate
from pytest_xrepotest.analysis.tables import Cell, Table, precise

COUNTS = ("judged", "selected")
POOLED = "Languages are pooled: each judged task weighs the same."


@dataclass(frozen=True)
class Standing:
    entrant: str
    results: list[ResultSet]
    estimates: dict[str, Estimate | None]

    @property
    def cost(self) -> float | None:
        costs = [each.summary.get("usage", {}).get("cost") for each in self.results]
        return None if None in costs or self.tokens is None else float(sum(costs))

    @property
    def tokens(self) -> int | None:
        """Unknown if any session went unreported, since the sum of the others would flatter its agent."""
        usages = [each.summary.get("usage", {}) for each in self.results]
        if any("unreported" in each for each in usages):
            return None
        return sum(each.get("total_tokens", 0) for each in usages)


def counts(tasks: Sequence[TaskResult]) -> list[Cell]:
    return [sum(bool(task.scores) for task in tasks), len(tasks)]


def scores(tasks: Sequence[TaskResult], metric: str) -> list[float]:
    """Empty unless every judged task that the metric applies to has it, so that it never stands for a part of them."""
    judged = [task.scores for task in _weighed(tasks, metric)]
    return [each[metric] for each in judged] if all(metric in each for each in judged) else []


def estimate_of(tasks: Sequence[TaskResult], metric: str) -> Estimate | None:
    return estimate(scores(tasks, metric), [task.weight(metric) for task in _weighed(tasks, metric)])


def _weighed(tasks: Sequence[TaskResult], metric: str) -> list[TaskResult]:
    return [task for task in tasks if task.scores and task.weight(metric)]


def metrics_of(board: Leaderboard) -> list[str]:
    return [metric for metric in board.benchmark.ranked if any(scores(each.tasks, metric) for each in board.results)]


def standings(board: Leaderboard, language: str) -> list[Standing]:
    """The best first. Over all languages, only those stand that ran in each of them."""
    found, metrics = [], metrics_of(board)
    for entrant, results in board.entrants.items():
        own = [each for each in results if language in (ALL, each.language)]
        if len(own) == (len(board.languages) if language == ALL else 1):
            found.append(Standing(entrant, own, {each: estimate_of(tasks_in(own), each) for each in metrics}))
    return sorted(found, key=lambda each: -(each.estimates.get(board.benchmark.ranked[0]) or Estimate(-1, None)).value)


def scopes(board: Leaderboard) -> list[str]:
    return [ALL, *board.languages] if len(board.languages) > 1 else board.languages


def note(board: Leaderboard) -> str:
    said = f"In percent, with 95% intervals. {board.benchmark.note} {POOLED}"
    if board.results[0].evaluator == ORIGINAL:
        said += " XRepoTest counts a function as invoked where its name occurs in a call."
    return said


def ranking(board: Leaderboard) -> Table:
    rows: list[list[Cell]] = []
    for scope in scopes(board):
        for each in standings(board, scope):
            figures = [*counts(tasks_in(each.results)), *each.estimates.values(), each.tokens, precise(each.cost)]
            rows.append([scope, each.entrant, *figures])
    return Table(board.title, ["language", "model", *COUNTS, *metrics_of(board), "tokens", "cost"], rows, note(board))
