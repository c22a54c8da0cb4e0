"""Folders of results, written by the product's own code from made-up verdicts."""

import json

from pytest_xrepotest.records import Answer, Coverage, Fate, Gain, MutantResult, MutationResult, Outcome, Usage, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.rows import detailed_row
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.settings import Settings
from tests.support.cases import write_jsonl
from tests.support.project import task_record

_OUTCOMES = {
    "p": Outcome.PASSED,
    "n": Outcome.NOT_INVOKED,
    "f": Outcome.FAILED,
    "c": Outcome.COMPILE_ERROR,
    "e": Outcome.HARNESS_ERROR,
}


def verdict_of(letter, **more):
    invoked = letter in "pf"
    coverage = Coverage(covered=(1, 4), missed=(2,)) if invoked else None
    fields = {"compiled": letter in "pnf", "invoked": invoked, "coverage": coverage, "test": "a test", **more}
    return Verdict(outcome=_OUTCOMES[letter], **fields)


def gain_of(survivors, new_kills):
    """The own tests run line 1, miss line 2, and kill one mutant."""
    fates = enumerate([Fate.ASSERTION, *[Fate.SURVIVED] * survivors])
    mutants = [MutantResult(id=str(at), operator="constant", line=2, fate=fate, diff=f"+ {at}") for at, fate in fates]
    own = {"own_coverage": Coverage(covered=(1,), missed=(2,)), "own_mutation": MutationResult(mutants=mutants)}
    return Gain(**own, new_lines=(), new_kills=[str(at + 1) for at in range(new_kills)])


def store(root, model, results, *, language="ruby", task=lambda number: {}, settings=None, reply="a reply", **about):
    """`results` are letters for outcomes, verdicts, or whole results."""
    settings = Settings(model=model, input_price=1, output_price=2, **(settings or {}))
    answer = Answer(text="", usage=Usage(prompt_tokens=700, completion_tokens=300))
    verdicts = (verdict_of(each) if isinstance(each, str) else each for each in results)
    results = [{0: each if isinstance(each, Result) else Result(answer, each)} for each in verdicts]
    records = [{**task_record(number), "language": language, **task(number)} for number in range(len(results))]
    folder, replies = (root / top / language / "standard" / model for top in ("results", "responses"))
    for each in (folder, replies):
        each.mkdir(parents=True)
    write_jsonl(
        folder / "detailed_results.jsonl",
        (detailed_row(*each, settings) for each in zip(records, results, strict=True)),
    )
    asked = (
        {"task_id": each["task_id"], "prompt": f"Test this: {each['focal_code']}", "response": reply}
        for each in records
    )
    write_jsonl(replies / "prompts_responses.jsonl", asked)
    provenance = {
        "evaluator": "pytest-xrepotest 0.1.0",
        "language": language,
        "image": "one",
        "suite": {"name": "mine", "digest": language},
    }
    (folder / "summary.json").write_text(
        json.dumps({**summarise(results, settings, Registry([]).benchmark(settings)), **provenance, **about})
    )
    return folder


def store_original(root, model, passes, language="ruby", order=1):
    """As XRepoTest writes them. Its rows of Julia come in another `order`, with new ids."""
    folder = root / "results" / language / "standard" / model
    folder.mkdir(parents=True)
    rows = [
        {
            **task_record(number),
            "language": language,
            "test": ["a test"],
            "logs": [None],
            "coverage_stats": [{"covered_lines": 1, "total_lines": 4}],
            "checks": [{"compilation": True, "tests": bool(passed), "coverage": True, "invocation": True}],
        }
        for number, passed in enumerate(passes)
    ]
    write_jsonl(folder / "detailed_results.jsonl", ({**row, "task_id": at} for at, row in enumerate(rows[::order])))
    return folder
