"""Runs the model-written, model-labelled failing tests in tests/fixtures/failures.jsonl, and scores the classifier.

python -m bench.errors [--store]
"""

import argparse
import tempfile
from pathlib import Path

from pytest_xrepotest import Judge
from pytest_xrepotest.analysis.failures import classify
from pytest_xrepotest.registry import Registry
from tests.support.cases import LANGUAGES, read_jsonl, write_jsonl
from tests.support.shops import SHOPS, copy_shop, total_task

CASES = SHOPS.with_name("failures.jsonl")
HALLUCINATIONS = ("PHANTOM_LIBRARY", "SIGNATURE_MISMATCH", "NONEXISTENT_API")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--store", action="store_true", help="keep each outcome and log, for the tests")
    arguments, cases, registry = parser.parse_args(), read_jsonl(CASES), Registry([])
    with tempfile.TemporaryDirectory() as scratch, Judge(sandbox="docker") as judge:
        tasks = {name: total_task(Path(scratch, name), copy_shop(name, Path(scratch, name))) for name in LANGUAGES}
        verdicts = judge.judge_many(
            (tasks[case["language"]], f"```{case['language']}\n{case['test']}```") for case in cases
        )
    exact = in_class = 0
    for case, verdict in zip(cases, verdicts, strict=True):
        found = classify(verdict, registry.language(case["language"]))
        name = found.name if found else None
        exact += name == case["label"]
        in_class += name == case["label"] or {name, case["label"]} <= set(HALLUCINATIONS)
        if name != case["label"]:
            print(f"{case['language']}: {case['label']} taken for {name}: {' '.join(verdict.log.split())[:200]}")
        case |= {"outcome": verdict.outcome.value, "log": verdict.log}
    print(f"of {len(cases)}: {in_class} in the right class, {exact} also in the right kind of hallucination")
    if arguments.store:
        write_jsonl(CASES, cases)


if __name__ == "__main__":
    main()
