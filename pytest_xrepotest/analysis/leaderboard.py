"""Who did best, by model, mode and language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_xrepotest.analysis import stats
from pytest_xrepotest.analysis.result_sets import ALL, ORIGINAL, Leaderboard, ResultSet, TaskResult, tasks_in
from pytest_xrepotest.analysis.stats import Estimate, estimate
from pytest_xrepotest.analysis.tables import Cell, Table, precise

COUNTS = ("judged", "selected")
POOLED = "Languages are pooled: each judged task weighs the same."
#: In place of one language: each language weighs the same, as in XRepoTest's paper.
MEAN = "mean"
HUMAN = "the libraries' own tests"
CREDIT = "The libraries' own tests are by their authors, and each task was chosen so that they pass."


@dataclass(frozen=True)
class Standing:
    entrant: str
    results: list[ResultSet]
    #: The tasks that the estimates are over.
    compared: list[TaskResult]
    estimates: dict[str, Estimate | None]

    @property
    def cost(self) -> float | None:
        costs = [each.summary.get("usage", {}).get("cost") for each in self.results]
        return None if None in costs or self.tokens is None else float(sum(costs))

    @property
    def tokens(self) -> int | None:
        """Unknown if any session went unreported, since the sum of the others would flatter its agent."""
        usages = [each.summary.get("usage", {}) for each in self.results]
        if not usages or any("unreported" in each for each in usages):
            return None
        return sum(each.get("total_tokens", 0) for each in usages)

    def for_a_task(self, spent: float) -> float:
        """What was spent is known only for all of a model's judged tasks."""
        return spent / (sum(bool(task.scores) for task in tasks_in(self.results)) or 1)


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


def standings(board: Leaderboard, scope: str) -> list[Standing]:
    """The best first. Over all languages, only those stand that ran in each of them."""
    found, languages = [], _languages(board, scope)
    for entrant, results in board.entrants.items():
        own = [each for each in results if each.language in languages]
        if len(own) == len(languages):
            compared = [task for each in own for task in board.compared(each)]
            found.append(Standing(entrant, own, compared, _estimates(board, scope, compared)))
    return sorted(found, key=lambda each: -(each.estimates.get(board.benchmark.ranked[0]) or Estimate(-1, None)).value)


def human_standing(board: Leaderboard, scope: str) -> Standing | None:
    """The scores that a pinned suite ships, over the tasks on which any model is compared."""
    results = (each for each in board.results if each.language in _languages(board, scope))
    tasks = {task.function: task for each in results for task in board.compared(each)}.values()
    scored = [replace(task, scores=task.human_scores, weights={}) for task in tasks]
    if not (scored and all(task.scores for task in scored)):
        return None
    estimates = _estimates(board, scope, scored)
    # An outside tool makes other mutants than those that the baseline was measured on.
    if any(each.summary.get("mutation_tool") for each in board.results):
        estimates = {metric: None if metric == "mutation_score" else each for metric, each in estimates.items()}
    return Standing(HUMAN, [], scored, estimates)


def with_human(board: Leaderboard, scope: str) -> list[Standing]:
    return [*standings(board, scope), *filter(None, [human_standing(board, scope)])]


def _languages(board: Leaderboard, scope: str) -> list[str]:
    return board.languages if scope in (ALL, MEAN) else [scope]


def _estimates(board: Leaderboard, scope: str, tasks: Sequence[TaskResult]) -> dict[str, Estimate | None]:
    if scope != MEAN:
        return {metric: estimate_of(tasks, metric) for metric in metrics_of(board)}
    parts = [[task for task in tasks if task.language == language] for language in board.languages]
    return {metric: stats.mean_of([estimate_of(each, metric) for each in parts]) for metric in metrics_of(board)}


def scopes(board: Leaderboard, *wholes: str) -> list[str]:
    """`wholes` come after `ALL`, where there are several languages."""
    return [ALL, *wholes, *board.languages] if len(board.languages) > 1 else board.languages


def remarks(board: Leaderboard) -> list[str]:
    """What a reader must know of any table of this board."""
    said = []
    if left_out := board.left_out:
        tasks = (
            "1 task that only some models had judged is"
            if left_out == 1
            else f"{left_out} tasks that only some models had judged are"
        )
        said.append(f"{tasks} left out.")
    if board.results[0].evaluator == ORIGINAL:
        said.append("XRepoTest counts a function as invoked where its name occurs in a call.")
    return said


def note(board: Leaderboard) -> str:
    said = ["In percent, with 95% intervals.", board.benchmark.note]
    if len(board.languages) > 1:
        said.append(f'In "{ALL}" each task weighs the same, and in "{MEAN}" each language does.')
    if any(task.human_scores for task in tasks_in(board.results)):
        said.append(CREDIT)
    return " ".join([*said, *remarks(board), *(["--all-tasks counts every judged task."] if board.left_out else [])])


def ranking(board: Leaderboard) -> Table:
    rows: list[list[Cell]] = []
    for scope in scopes(board, MEAN):
        for each in with_human(board, scope):
            sizes = [len(each.compared), *counts(tasks_in(each.results) or each.compared)]
            rows.append([scope, each.entrant, *sizes, *each.estimates.values(), each.tokens, precise(each.cost)])
    columns = ["language", "model", "compared", *COUNTS, *metrics_of(board), "tokens", "cost"]
    return Table(board.title, columns, rows, note(board))
