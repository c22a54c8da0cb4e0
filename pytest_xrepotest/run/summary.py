"""Totals over tasks. They hold no time or path, so equal runs give equal summaries."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.run.rounds import best_of
from pytest_xrepotest.run.rows import total_usage, usage_record
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.results import Result


def summarise(tasks: Sequence[Mapping[int, Result]], settings: Settings) -> Record:
    """`tasks` holds each task's results by sample."""
    results = [result for samples in tasks for result in samples.values()]
    answers = [result.answer for result in results if result.answer]
    verdicts = [result.verdict for result in results]
    outcomes = Counter(verdict.outcome.value for verdict in verdicts)
    by_task = [[result.verdict for result in samples.values()] for samples in tasks]
    benchmark = benchmark_for(settings)
    lowered = [answer.token_limit for answer in answers if answer.token_limit]
    return {
        "total_samples": len(tasks),
        **benchmark.metrics(by_task, settings.samples),
        **benchmark.totals(by_task),
        "judged": sum(verdict.counts for verdict in verdicts),
        "harness_errors": outcomes[Outcome.HARNESS_ERROR.value],
        "outcomes": dict(sorted(outcomes.items())),
        "unrunnable": dict(sorted({each.unrunnable: each.reason for each in verdicts if each.unrunnable}.items())),
        "unmeasured": sorted({name for verdict in verdicts for name in verdict.unmeasured}),
        "answer_limits": dict(sorted(Counter(answer.limit for answer in answers if answer.limit).items())),
        "usage": usage_record(total_usage(each for result in results for each in result.answers), settings),
        **_repair(tasks, settings),
        "served_models": sorted({answer.served_model for answer in answers if answer.served_model}),
        "dropped_fields": sorted({name for answer in answers for name in answer.dropped_fields}),
        **({"token_limit": {"least": min(lowered), "most": max(lowered)}} if lowered else {}),
    }


def _repair(tasks: Sequence[Mapping[int, Result]], settings: Settings) -> Record:
    """Each round's metrics are those of the best answers up to it. Its usage is its own."""
    if not settings.repair:
        return {}
    benchmark, rounds = benchmark_for(settings), []
    judged = [[each for each in samples.values() if each.verdict.counts] for samples in tasks]
    results = [result for samples in judged for result in samples]
    for number in range(1, settings.repair + 2):
        so_far = [
            [best_of(each.rounds[:number], benchmark, settings.gates).verdict for each in samples] for samples in judged
        ]
        asked = [each.rounds[number - 1].answer for each in results if len(each.rounds) >= number]
        usage = usage_record(total_usage(asked), settings)
        rounds.append(
            {"round": number, "answers": len(asked), **benchmark.metrics(so_far, settings.samples), "usage": usage}
        )
    return {"rounds": rounds, "mutants_as_feedback": sum(each.answer.saw_mutants for each in results if each.answer)}
