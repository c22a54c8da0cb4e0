"""Scores by kind of task, and how the models' results relate to each other."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date

from pytest_xrepotest.analysis import stats
from pytest_xrepotest.analysis.leaderboard import (
    COUNTS,
    POOLED,
    counts,
    estimate_of,
    metrics_of,
    scopes,
    scores,
    standings,
)
from pytest_xrepotest.analysis.result_sets import Leaderboard, TaskResult, tasks_in
from pytest_xrepotest.analysis.spreadsheets import Scores
from pytest_xrepotest.analysis.tables import Cell, Table, precise
from pytest_xrepotest.records import Outcome

#: As XRepoTest's paper sorts its repositories.
_DOMAINS = {
    "Scientific Computing": "burn-main distributions.jl statsbase.jl quantecon.jl turing.jl dataframes.jl",
    "Data Structure & Algorithm": "go-master rust-master datastructures.jl",
    "Developer Tool": "cli-main ollama-main cobra-main alacritty-master starship-master ripgrep-master nom shoryuken",
    "Web/Framework": "chi-master hugo-master client_golang hyper httparty pundit grape hanami",
    "Testing & Mocking": "faker mockery rspec-core capybara",
    "Utilities": "zap uuid carbon csv php-parser phpmailer flysystem monolog dotenv hashie rom",
}
DOMAINS = {repository: domain for domain, listed in _DOMAINS.items() for repository in listed.split()}
UNKNOWN = "unknown"
_COEFFICIENTS = ("Pearson", "Spearman", "Kendall")


def by_group(board: Leaderboard, metric: str, name: str, group_of: Callable[[TaskResult], str]) -> Table:
    """Where a model's tasks fall into two known groups, `p` tells whether their scores differ."""
    rows: list[list[Cell]] = []
    for entrant, results in board.entrants.items():
        groups: dict[str, list[TaskResult]] = {}
        for task in tasks_in(results):
            groups.setdefault(group_of(task), []).append(task)
        known = [scores(tasks, metric) for group, tasks in groups.items() if group != UNKNOWN]
        p = stats.unpaired_test(*known) if len(known) == 2 else None
        rows += [
            [entrant, group, *counts(tasks), estimate_of(tasks, metric), precise(p)]
            for group, tasks in sorted(groups.items())
        ]
    note = f"In percent, with 95% intervals. p is for a model whose tasks fall into two groups. {POOLED}"
    return Table(f"{board.title}: by {name}", ["model", name, *COUNTS, metric, "p"], rows, note)


def origin_says(task: TaskResult, key: str) -> str:
    origin = task.record.get("origin")
    return str(origin.get(key) or "") if isinstance(origin, dict) else ""


def domain_of(given: Mapping[str, str], task: TaskResult) -> str:
    name = task.repository.lower()
    return given.get(name) or origin_says(task, "domain") or DOMAINS.get(name, UNKNOWN)


def side_of(cutoff: date, task: TaskResult) -> str:
    changed = origin_says(task, "last_changed") or origin_says(task, "released")
    return UNKNOWN if not changed else f"from {cutoff}" if changed >= cutoff.isoformat() else f"before {cutoff}"


def overlap(board: Leaderboard) -> Table:
    """Over the tasks that were judged for every model."""
    outcomes = {name: {task.function: task for task in tasks_in(own)} for name, own in board.entrants.items()}
    every = set().union(*outcomes.values())
    shared = [key for key in every if all(key in own and own[key].scores for own in outcomes.values())]
    solvers = (
        tuple(
            name for name, own in outcomes.items() if any(each.outcome is Outcome.PASSED for each in own[key].verdicts)
        )
        for key in shared
    )
    found = sorted(Counter(solvers).items(), key=lambda each: (-each[1], each[0]))
    rows: list[list[Cell]] = [[" + ".join(names) or "none", count, len(shared), len(every)] for names, count in found]
    note = f"Solved: a sample passed and invoked the function. Only tasks judged for every model count. {POOLED}"
    return Table(f"{board.title}: overlap", ["solved by exactly", "tasks", *COUNTS], rows, note)


def uninvoked(board: Leaderboard) -> Table:
    rows: list[list[Cell]] = []
    for scope, (entrant, results) in itertools.product(scopes(board), board.entrants.items()):
        tasks = tasks_in(results, scope)
        shares = [0.0 if each.invoked else 100.0 for task in tasks for each in task.verdicts if each.tests_passed]
        if tasks:
            rows.append([scope, entrant, *counts(tasks), len(shares), shares.count(100), stats.estimate(shares)])
    columns = ["language", "model", *COUNTS, "passing answers", "not invoked", "share"]
    note = f"The share is in percent, with a 95% interval. {POOLED}"
    return Table(f"{board.title}: passing without invoking", columns, rows, note)


def correlation(board: Leaderboard, outside: Scores | None) -> Table:
    """Across models."""
    ranked = standings(board, scopes(board)[0])
    series = {
        metric: {each.entrant: found.value for each in ranked if (found := each.estimates[metric])}
        for metric in metrics_of(board)
    }
    note = f"Over the models that ran in every language; it takes three. {POOLED}"
    others = {}
    if outside:
        entrants = {each.entrant: each.results[0].model for each in ranked}
        others = {f"outside: {column}": by_entrant for column, by_entrant in outside.of(entrants).items()}
        if outside.remarks:
            note += f" Left out, as they hold text: {', '.join(outside.remarks)}."
        if unscored := [name for name in entrants if not any(name in each for each in others.values())]:
            note += f" No outside score for: {', '.join(unscored)}."
    pairs = [*itertools.combinations(series, 2), *itertools.product(series, others)]
    series |= others
    rows: list[list[Cell]] = []
    for a, b in pairs:
        shared = [each for each in ranked if each.entrant in series[a] and each.entrant in series[b]]
        coefficients = stats.correlations(*([series[side][each.entrant] for each in shared] for side in (a, b)))
        tasks = [task for each in shared for task in each.compared]
        rows.append([a, b, len(shared), *counts(tasks), *map(precise, coefficients)])
    return Table(f"{board.title}: correlation", ["score", "against", "models", *COUNTS, *_COEFFICIENTS], rows, note)
