"""Rows of the result files: XRepoTest's keys with their types, and ours beside them."""

from collections.abc import Iterable, Mapping
from typing import Any

from pytest_xrepotest.benchmarks.unit.own_tests import answer_behind
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.replay import read_row
from pytest_xrepotest.records import (
    FORMAT_VERSION,
    Answer,
    Fate,
    MutationResult,
    Outcome,
    Prompt,
    Task,
    TaskId,
    Usage,
    Verdict,
    printable,
)
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record

_IN_ORIGINAL_KEYS = {"test", "log", "outcome"}
_OPTIONAL = ("round", "feedback", "saw_mutants", "session", "token_limit")


def usage_record(usage: Usage, settings: Settings) -> Record:
    cost = settings.cost(usage)
    return {
        **usage.model_dump(exclude={"reported_cost"}),
        "total_tokens": None if usage.is_unknown else usage.total_tokens,
        **({} if cost is None else {"cost": cost}),
    }


def total_usage(answers: Iterable[Answer | None]) -> Usage:
    return sum((answer.usage for answer in answers if answer), Usage())


def prompt_row(task: Task, prompt: Prompt, template: str | None) -> Record:
    original = {"task_id": task.task_id, "system_prompt": prompt.system, "prompt": prompt.user}
    return {**original, "format_version": FORMAT_VERSION, "template": template}


def response_row(task_id: TaskId, prompt: str, answers: Mapping[int, Answer], source: Record, samples: int) -> Record:
    row = processed_row(task_id, answers, source, samples)
    # Only here, so that equal runs give equal results.
    for sample, answer in answers.items():
        if answer.answered_at:
            row["answers"][sample] |= answer.model_dump(mode="json", include={"answered_at"})
    return {
        "task_id": task_id,
        "prompt": prompt,
        **row,
        "response": row["response"][0] if samples == 1 else row["response"],
    }


def processed_row(task_id: TaskId, answers: Mapping[int, Answer], source: Record | None, samples: int) -> Record:
    slots = [answers.get(sample) for sample in range(samples)]
    return {
        "task_id": task_id,
        "response": [answer.text if answer else None for answer in slots],
        "status": "success",
        "format_version": FORMAT_VERSION,
        "answers": [_answer_note(answer) for answer in slots],
        "source": source,
    }


def failure_fields(cause: str, *, listed: bool = False) -> Record:
    text = f"Error: {cause}"
    return {"response": [text] if listed else text, "status": "error", "error": cause}


def holds_answers(row: Record) -> bool:
    return bool(answers_in(row))


def answers_in(row: Record) -> Mapping[int, Answer]:
    try:
        return read_row(row, "").answers
    except UsageError:
        return {}


def as_code(answer: Answer, code: str) -> Answer:
    """Several files stay as they are, since no text stands for all of them."""
    if answer.form == "files" and not answer.text:
        return answer.model_copy(update={"text": answer_behind(code)})
    return answer if answer.form in ("archive", "files") else answer.model_copy(update={"text": code, "form": "code"})


def detailed_row(task: Record, results: Mapping[int, Result], settings: Settings) -> Record:
    samples = sorted(results)
    verdicts = [results[sample].verdict for sample in samples]
    row = {
        **task,
        "test": [verdict.test for verdict in verdicts],
        "logs": [verdict.log or verdict.reason or None for verdict in verdicts],
        "checks": [_checks(verdict) for verdict in verdicts],
        "coverage_stats": [_coverage_stats(verdict) for verdict in verdicts],
        "mutation_scores": [verdict.mutation and _mutation_scores(verdict.mutation) for verdict in verdicts],
        "outcomes": [verdict.outcome.value for verdict in verdicts],
        "rewards": [verdict.reward for verdict in verdicts],
        "format_version": FORMAT_VERSION,
        "samples": samples,
        "verdicts": [verdict.model_dump(mode="json", exclude=_IN_ORIGINAL_KEYS) for verdict in verdicts],
        "answers": [_answer_note(results[sample].answer) for sample in samples],
        "usage": usage_record(total_usage(each for sample in samples for each in results[sample].answers), settings),
    }
    if settings.repair:
        row["rounds"] = [list(map(_round_note, results[sample].rounds)) for sample in samples]
    if not settings.mutation:
        del row["mutation_scores"]
    return row


def processed_from(task_id: TaskId, results: Mapping[int, Result], source: Record, settings: Settings) -> Record:
    answers = {sample: as_code(each.answer, each.verdict.test) for sample, each in results.items() if each.answer}
    if not answers:
        return {"task_id": task_id, **failure_fields(next(iter(results.values())).verdict.reason, listed=True)}
    return processed_row(task_id, answers, source, settings.samples)


def _answer_note(answer: Answer | None) -> Record | None:
    """Without the long texts, which have files of their own, and without what only repair and agents add."""
    if answer is None:
        return None
    unset = {name: True for name in _OPTIONAL if getattr(answer, name) == Answer.model_fields[name].default}
    left_out: Any = {"text": True, "answered_at": True, "session": {"transcript", "errors"}, **unset}
    return answer.model_dump(mode="json", exclude=left_out)


def _round_note(each: Round) -> Record:
    return {"answer": _answer_note(each.answer), "verdict": each.verdict.model_dump(mode="json")}


def _checks(verdict: Verdict) -> Record:
    checks: Record = {
        "compilation": verdict.compiled,
        "tests": verdict.tests_passed,
        "coverage": True if verdict.coverage else None,
        "invocation": verdict.invoked,
    }
    return {**checks, "mutation": bool(verdict.mutation.mutants)} if verdict.mutation else checks


def _coverage_stats(verdict: Verdict) -> Record | None:
    if verdict.coverage is None:
        return None
    branches = verdict.coverage.branch_percent
    return {
        **({} if branches is None else {"branch_coverage": round(branches, 2)}),
        "covered_lines": len(verdict.coverage.covered),
        "total_lines": verdict.coverage.total_lines,
        "line_coverage": round(verdict.line_coverage, 2),
        "coverage_percentage": verdict.line_coverage,
    }


def _mutation_scores(result: MutationResult) -> dict[str, Any]:
    return {
        "mutation_score": result.percent / 100,
        "killed_count": result.killed,
        "escaped_count": len(result.mutants) - result.killed,
        "total_count": len(result.mutants),
        "error_message": result.note or (None if result.mutants else "no mutant of this function builds"),
        "duplicated_count": 0,
        "skipped_count": result.unviable,
        "timeout_count": result.count(Fate.TIMEOUT),
        "crash_count": result.count(Fate.CRASH),
        "assertion_count": result.count(Fate.ASSERTION),
        "coverage_percent": result.percent,
    }


def properties(
    task: Task, answer: Answer | None, verdict: Verdict, measures: Mapping[str, object], repairs: bool
) -> list[tuple[str, object]]:
    """Those of an item's case in JUnit."""
    values: Record = {"language": task.language, "task_id": printable(str(task.task_id))}
    values |= {"outcome": verdict.outcome.value, "reason": verdict.reason or None}
    if answer and verdict.outcome is not Outcome.HARNESS_ERROR:
        values |= {**measures, "mutants_as_feedback": answer.saw_mutants or None, "answer_limit": answer.limit}
        values["flags"] = " ".join(flag.value for flag in verdict.flags) or None
        values |= answer.usage.model_dump(exclude={"reported_cost", "unreported"})
        values["best_round"] = answer.round if repairs else None
    return [(name, value) for name, value in values.items() if value is not None]
