"""Reads the rows of a `detailed_results.jsonl`, ours or XRepoTest's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import (
    FORMAT_VERSION,
    Answer,
    Coverage,
    Fate,
    MutantResult,
    MutationResult,
    Outcome,
    TaskId,
    Verdict,
    encodable,
    normal_id,
)
from pytest_xrepotest.store.files import read_json
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.tasks.files import task_in


@dataclass(frozen=True)
class Round:
    answer: Answer
    verdict: Verdict


@dataclass(frozen=True)
class Result:
    """One sample of one task. The answer is None where the call failed."""

    answer: Answer | None
    verdict: Verdict
    #: With repair: every round. The answer and the verdict are the best one's.
    rounds: tuple[Round, ...] = ()

    @property
    def answers(self) -> list[Answer]:
        """All that were paid for."""
        return [each.answer for each in self.rounds] or list(filter(None, [self.answer]))


def summary_beside(detailed: Path) -> Path:
    """XRepoTest's rule for the summary's name."""
    suffix = detailed.stem.removeprefix("detailed_results")
    return detailed.with_name(f"summary{'' if suffix[:1] in ('', '_') else '_'}{suffix}.json")


def read_results(path: Path) -> Iterator[tuple[TaskId, Record, dict[int, Result]]]:
    """Each task's id, its record, and its results by sample."""
    seen: set[TaskId] = set()
    for line, row in read_records(path, "results file"):
        try:
            task_id = normal_id(row.get("task_id"))
            if task_id in seen:
                raise ValueError(f"task_id {task_id!r} has two rows")
            seen.add(task_id)
            results = results_in(row)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
            raise UsageError(f"{path}:{line}: not a row of results: {cause}") from error
        yield task_id, task_in(row), results


def results_in(row: Record) -> dict[int, Result]:
    """The answers come back without their text, which is in the responses file."""
    if "outcomes" not in row:
        return _original_results(row)
    if str(row.get("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise ValueError(f"format_version {row['format_version']!r} needs a newer pytest-xrepotest")
    columns = [row[key] for key in ("samples", "answers", "verdicts", "test", "logs", "outcomes")]
    return {
        int(sample): Result(
            None if note is None else Answer(text="", **note),
            Verdict(test=test, log=log or "", outcome=outcome, **rest),
            tuple(Round(Answer(text="", **each["answer"]), Verdict(**each["verdict"])) for each in rounds),
        )
        for sample, note, rest, test, log, outcome, rounds in zip(
            *columns, row.get("rounds") or [()] * len(columns[0]), strict=True
        )
    }


def _original_results(row: Record) -> dict[int, Result]:
    """XRepoTest keeps counts of lines and mutants, not which they are. Lines below 1 stand for them."""
    columns = (row["checks"], *(row.get(key) or () for key in ("test", "logs", "coverage_stats", "mutation_scores")))
    verdicts = [_original_verdict(*each) for each in zip_longest(*columns) if each[0] is not None]
    found = verdicts or [Verdict(outcome=Outcome.NO_CODE, reason="there is no answer for this task")]
    return {sample: Result(Answer(text=""), verdict) for sample, verdict in enumerate(found)}


def _original_verdict(checks: Record, test: Any, log: Any, coverage: Record | None, mutation: Record | None) -> Verdict:
    compiled, passed, invoked = (bool(checks.get(key)) for key in ("compilation", "tests", "invocation"))
    failure = Outcome.FAILED if compiled else Outcome.COMPILE_ERROR
    success = Outcome.PASSED if invoked else Outcome.NOT_INVOKED
    covered, lines = (int((coverage or {}).get(key) or 0) for key in ("covered_lines", "total_lines"))
    killed, mutants = (int((mutation or {}).get(key) or 0) for key in ("killed_count", "total_count"))
    fates = (Fate.ASSERTION if at < killed else Fate.SURVIVED for at in range(mutants))
    counted = tuple(MutantResult(id="", operator="", line=0, fate=fate) for fate in fates)
    return Verdict(
        outcome=success if compiled and passed else failure,
        test=encodable(str(test or "")),
        log=str(log or ""),
        compiled=compiled,
        invoked=invoked,
        statically_invoked=invoked,
        coverage=Coverage(covered=(0,) * covered, missed=(0,) * (lines - covered)) if lines else None,
        mutation=MutationResult(mutants=counted) if mutation else None,
    )


def task_set_of(results: Path, *, has_repos: bool) -> str:
    """The tasks that stored results came from. Unless those are published, the rows themselves are the task file."""
    name = read_json(summary_beside(results)).get("suite", {}).get("name", "official")
    return str(name if name in ("starter", "core", "official") and not has_repos else results)
