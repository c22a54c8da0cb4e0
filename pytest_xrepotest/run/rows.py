"""Rows of the result files: XRepoTest's keys with their types, and ours beside them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.records import Answer, Fate, MutationResult, Prompt, Task, Usage, Verdict
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record

FORMAT_VERSION = 1
_IN_ORIGINAL_KEYS = {"test", "log", "outcome"}


@dataclass(frozen=True)
class Result:
    """One sample of one task. The answer is None where the call failed."""

    answer: Answer | None
    verdict: Verdict


def usage_record(usage: Usage, settings: Settings) -> Record:
    cost = settings.cost(usage.prompt_tokens, usage.completion_tokens)
    return {**usage.model_dump(), "total_tokens": usage.total_tokens, **({} if cost is None else {"cost": cost})}


def total_usage(answers: Iterable[Answer | None]) -> Usage:
    return sum((answer.usage for answer in answers if answer), Usage())


def prompt_row(task: Task, prompt: Prompt) -> Record:
    return {"task_id": task.task_id, "system_prompt": prompt.system, "prompt": prompt.user}


def response_row(task_id: object, prompt: str, answers: Mapping[int, Answer], settings: Settings) -> Record:
    slots = [answers.get(sample) for sample in range(settings.samples)]
    texts = [answer.text if answer else None for answer in slots]
    return {
        "task_id": task_id,
        "prompt": prompt,
        "response": texts if settings.samples > 1 else texts[0],
        "status": "success",
        "format_version": FORMAT_VERSION,
        "answers": [_answer_note(answer) for answer in slots],
        "usage": usage_record(total_usage(slots), settings),
    }


def answers_in(row: Record) -> dict[int, Answer]:
    texts = row["response"] if isinstance(row["response"], list) else [row["response"]]
    slots = enumerate(zip(texts, row["answers"], strict=True))
    return {sample: Answer(text=text, **note) for sample, (text, note) in slots if note is not None}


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
        "format_version": FORMAT_VERSION,
        "samples": samples,
        "verdicts": [verdict.model_dump(mode="json", exclude=_IN_ORIGINAL_KEYS) for verdict in verdicts],
        "answers": [_answer_note(results[sample].answer) for sample in samples],
        "usage": usage_record(total_usage(results[sample].answer for sample in samples), settings),
    }
    if not settings.mutation:
        del row["mutation_scores"]
    return row


def results_in(row: Record) -> dict[int, Result]:
    """The answers come back without their text, which is in the responses file."""
    columns = (row[key] for key in ("samples", "answers", "verdicts", "test", "logs", "outcomes"))
    return {
        sample: Result(
            None if note is None else Answer(text="", **note),
            Verdict(test=test, log=log or "", outcome=outcome, **rest),
        )
        for sample, note, rest, test, log, outcome in zip(*columns, strict=True)
    }


def processed_row(row: Record, settings: Settings) -> Record:
    tests: list[str | None] = [None] * settings.samples
    for sample, note, test in zip(row["samples"], row["answers"], row["test"], strict=True):
        tests[sample] = None if note is None else test
    if not any(row["answers"]):
        cause = row["verdicts"][0]["reason"]
        return {"task_id": row["task_id"], "response": [f"Error: {cause}"], "status": "error", "error": cause}
    return {"task_id": row["task_id"], "response": tests, "status": "success", "format_version": FORMAT_VERSION}


def _answer_note(answer: Answer | None) -> Record | None:
    return answer.model_dump(mode="json", exclude={"text"}) if answer else None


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
    return {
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
