"""Totals over tasks. They hold no time or path, so equal runs give equal summaries."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.records import Answer, Outcome, Usage, Verdict
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.results.rows import total_usage, usage_record
from pytest_xrepotest.settings import Gates, Settings
from pytest_xrepotest.store.jsonl import Record


class _Answers:
    """What the totals say of answers."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.limits = Counter[str]()
        self.served_models, self.dropped_fields, self.token_limits = set[str](), set[str](), set[int]()

    def add(self, result: Result) -> None:
        self.usage = sum((each.usage for each in result.answers), self.usage)
        if answer := result.answer:
            self.limits.update(filter(None, [answer.limit]))
            self.served_models.update(filter(None, [answer.served_model]))
            self.dropped_fields.update(answer.dropped_fields)
            self.token_limits.update(filter(None, [answer.token_limit]))


def best_of(rounds: Sequence[Round], benchmark: Benchmark, gates: Gates) -> Result:
    best = max(
        rounds[::-1] if benchmark.prefers_later_rounds else rounds, key=lambda each: benchmark.rank(each.verdict, gates)
    )
    return Result(best.answer, best.verdict, tuple(rounds))


def summarise(tasks: Iterable[Mapping[int, Result]], settings: Settings, benchmark: Benchmark) -> Record:
    """`tasks` gives each task's results by sample. It is read once, and no text of it is kept."""
    answers, by_task, with_rounds = _Answers(), [], []
    for samples in tasks:
        by_task.append([_without_texts(result.verdict) for result in samples.values()])
        for result in samples.values():
            answers.add(result)
        if settings.repair:
            with_rounds.append([_with_bare_rounds(each) for each in samples.values() if each.verdict.counts])
    verdicts = [verdict for samples in by_task for verdict in samples]
    outcomes = Counter(verdict.outcome.value for verdict in verdicts)
    lowered = answers.token_limits
    return {
        "total_samples": len(by_task),
        **benchmark.metrics(by_task, settings.samples),
        **benchmark.totals(by_task),
        "judged": sum(verdict.counts for verdict in verdicts),
        "harness_errors": outcomes[Outcome.HARNESS_ERROR.value],
        "outcomes": dict(sorted(outcomes.items())),
        "flags": dict(sorted(Counter(flag.value for each in verdicts for flag in each.flags).items())),
        "unrunnable": dict(sorted({each.unrunnable: each.reason for each in verdicts if each.unrunnable}.items())),
        "unmeasured": sorted({name for verdict in verdicts for name in verdict.unmeasured}),
        "answer_limits": dict(sorted(answers.limits.items())),
        "usage": usage_record(answers.usage, settings),
        **_repair(with_rounds, settings, benchmark),
        "served_models": sorted(answers.served_models),
        "dropped_fields": sorted(answers.dropped_fields),
        **({"token_limit": {"least": min(lowered), "most": max(lowered)}} if lowered else {}),
    }


def _without_texts(verdict: Verdict) -> Verdict:
    """Made anew, which takes half the memory of a copy."""
    return Verdict.model_validate(verdict.model_dump(exclude={"test", "log"}, exclude_defaults=True))


def _with_bare_rounds(result: Result) -> Result:
    def bare(answer: Answer) -> Answer:
        return Answer(text="", usage=answer.usage, saw_mutants=answer.saw_mutants)

    rounds = tuple(Round(bare(each.answer), _without_texts(each.verdict)) for each in result.rounds)
    return Result(result.answer and bare(result.answer), _without_texts(result.verdict), rounds)


def _repair(judged: Sequence[Sequence[Result]], settings: Settings, benchmark: Benchmark) -> Record:
    """Each round's metrics are those of the best answers up to it. Its usage is its own."""
    if not settings.repair:
        return {}
    rounds = []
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
