"""A run's totals as lines for a terminal, and whether they meet the user's thresholds."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from pytest_xrepotest.records import Outcome, printable
from pytest_xrepotest.results.totals import Totals
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record

_TOKEN_KINDS = {
    "prompt_tokens": "in",
    "cached_tokens": "of them cached",
    "completion_tokens": "out",
    "reasoning_tokens": "of them reasoning",
    "estimated_tokens": "of all estimated",
}


def summary_lines(totals: Totals, settings: Settings) -> Iterator[str]:
    overall = totals.overall
    yield _first_line(totals)
    yield from _table(totals, _shown(totals))
    yield from _rounds(overall, _shown(totals))
    yield from map(printable, totals.benchmark.remarks(overall))
    if overall.get("mutants_as_feedback"):
        yield f"mutation scores are not blind: {overall['mutants_as_feedback']} results had mutants as feedback"
    if overall["outcomes"]:
        yield f"outcomes: {_counts(overall['outcomes'])}"
    if overall["flags"]:
        yield f"flags on passing tests: {_counts(overall['flags'])}"
    yield from (reason for summary in totals.by_language.values() for reason in summary["unrunnable"].values())
    for language, summary in totals.by_language.items():
        if summary["unmeasured"]:
            yield f"not measured for {language}, whose toolchain lacks the tool: {', '.join(summary['unmeasured'])}"
    yield from _usage_lines(totals, settings)
    if totals.reuse.count:
        yield totals.reuse.line()
    if overall["served_models"]:
        yield printable(f"served by: {', '.join(overall['served_models'])}")
    if overall["dropped_fields"]:
        yield f"not sent as asked, since the endpoint refused: {', '.join(overall['dropped_fields'])}"
    if lowered := overall.get("token_limit"):
        limits = " to ".join(f"{each:,}" for each in dict.fromkeys(lowered.values()))
        yield f"the token limit that it accepted: {limits}"
    if totals.flaky:
        yield f"flaky: {', '.join(totals.flaky)}"
    yield from (f"results: {folder}" for folder in totals.folders)


def missed_thresholds(totals: Totals, settings: Settings) -> list[str]:
    missed = []
    if not totals.is_complete:
        missed.append(f"only {totals.overall['judged']} of {totals.selected} items were judged")
    for metric, least in settings.fail_under.items():
        value = totals.overall.get(metric)
        if value is None:
            missed.append(f"{metric} was not measured")
        elif value < least:
            missed.append(f"{metric} {value:.2f} is under {least:g}")
    return missed


def _first_line(totals: Totals) -> str:
    judged, faults = totals.overall["judged"], totals.overall["harness_errors"]
    line = f"judged {judged} of {totals.selected}, {faults} harness error{'' if faults == 1 else 's'}"
    line += " (left out of the rates)" if faults else ""
    if untested := totals.overall["outcomes"].get(Outcome.NO_OWN_TEST.value, 0):
        line += f", {untested} without a test of the repository's own (left out of the rates)"
    unreached = totals.selected - judged - faults - untested
    return f"{line}, {unreached} not reached" if unreached else line


def _table(totals: Totals, metrics: Sequence[str]) -> Iterator[str]:
    overall = totals.overall
    # Answers that were cut short or refused lower a score, so their counts stand beside it.
    limits = list(overall["answer_limits"])
    summaries = {**totals.by_language, **({"all": overall} if len(totals.by_language) > 1 else {})}
    rows = [["language", "tasks", *metrics, *limits]]
    for name, summary in summaries.items():
        rates = (_rate(summary.get(metric)) for metric in metrics)
        counts = (str(summary["answer_limits"].get(limit, 0)) for limit in limits)
        rows.append([name, str(summary["total_samples"]), *rates, *counts])
    yield from _aligned(rows)


def _rounds(overall: Record, metrics: Sequence[str]) -> Iterator[str]:
    """The best result so far, and what each round added to the bill."""
    rounds = overall.get("rounds", ())
    rows = [["round", "answers", *metrics, "tokens", "cost"]]
    for each in rounds:
        spent = [_count(each["usage"]["total_tokens"]), f"{each['usage'].get('cost', 0):.4f}"]
        rows.append([str(each["round"]), str(each["answers"]), *(_rate(each[metric]) for metric in metrics), *spent])
    if rounds:
        yield from _aligned(rows if "cost" in overall["usage"] else [row[:-1] for row in rows])


def _shown(totals: Totals) -> list[str]:
    benchmark, overall = totals.benchmark, totals.overall
    measured = (name for name in benchmark.columns or benchmark.ranked if name in overall)
    return [*measured, *(name for name in overall if name.startswith("pass@"))]


def _rate(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    # The header goes in as a row, since tabulate would pad a real one.
    return tabulate(rows, tablefmt="plain", stralign="right", colalign=["left"], disable_numparse=True).split("\n")


def _counts(counts: Record) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items(), key=lambda pair: -pair[1]))


def _count(tokens: int | None) -> str:
    return "unknown" if tokens is None else f"{tokens:,}"


def _usage_lines(totals: Totals, settings: Settings) -> Iterator[str]:
    usage, spent = totals.overall["usage"], totals.spent
    line = f"tokens: {_count(usage['total_tokens'])}"
    if usage["total_tokens"] is not None:
        line += f" ({', '.join(f'{usage[key]:,} {word}' for key, word in _TOKEN_KINDS.items() if key in usage)})"
    line += f", cost {usage['cost']:.4f}" if "cost" in usage else ""
    if spent.total_tokens != (usage["total_tokens"] or 0):
        cost = settings.cost(spent)
        line += f"; this run's own calls used {spent.total_tokens:,}" + ("" if cost is None else f", cost {cost:.4f}")
    yield line
    if "unreported" in usage:
        yield f"not in the tokens or the cost: {usage['unreported']} sessions that ended without saying what they used"
    if "cached_tokens" in usage and settings.input_price is not None and settings.cached_input_price is None:
        yield "cached tokens have a lower price, which --xrepotest-cached-input-price gives"
