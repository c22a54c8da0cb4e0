"""For each function: what the repository's own tests catch, what a model adds, and what nobody catches."""

from collections.abc import Iterator

from pytest_xrepotest.analysis.result_sets import Leaderboard, TaskResult
from pytest_xrepotest.analysis.tables import Cell, Table
from pytest_xrepotest.records import Gain

_CATCHERS = ("own tests", "model adds", "nobody")
COLUMNS = tuple(f"{kind}: {catcher}" for kind in ("lines", "mutants") for catcher in _CATCHERS)
NOTE = "How many lines are run, and how many mutants are killed. Of a task's samples, the one that adds most is shown."


def best_gain(task: TaskResult) -> Gain | None:
    # Its verdicts are on disk, and most runs measure no gain.
    if not task.has_gain:
        return None
    return max((each.gain for each in task.verdicts if each.gain), key=lambda gain: gain.count)


def counts(gain: Gain) -> list[int | None]:
    """In the order of `COLUMNS`."""
    coverage, mutation = gain.own_coverage, gain.own_mutation
    lines = coverage and [len(coverage.covered), len(gain.new_lines or ()), len(gain.open_lines)]
    mutants = mutation and [mutation.killed, len(gain.new_kills or ()), len(gain.open_mutants)]
    return [each[at] if each else None for each in (lines, mutants) for at in range(len(_CATCHERS))]


def by_function(board: Leaderboard) -> Iterator[Table]:
    """One table for each model whose gain was measured, with the greatest gain first."""
    for entrant, results in board.entrants.items():
        found = [(task, gain) for each in results for task in each.tasks if (gain := best_gain(task))]
        found.sort(key=lambda each: (-each[1].count, each[0].function[:3]))
        rows: list[list[Cell]] = [
            [str(task.record.get("function_name")), str(task.record.get("file_path")), *counts(gain)]
            for task, gain in found
        ]
        faults = "".join(f" Unknown: {each}." for each in sorted({gain.fault for _, gain in found} - {""}))
        if rows:
            yield Table(f"What {entrant} adds to the own tests", ["function", "file", *COLUMNS], rows, NOTE + faults)
