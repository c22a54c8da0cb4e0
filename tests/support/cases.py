"""The contract cases: replies with their right verdicts, and the small repositories that they test."""

import json
import sys
from pathlib import Path

from pytest_xrepotest import HarnessError, Verdict

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = Path(__file__).parent.parent / "contract_cases"
LANGUAGES = sorted(folder.name for folder in CASES.iterdir())


def repos_of(language):
    return CASES / language / "repos"


def cases_of(language, pattern="*.toml"):
    files = sorted((CASES / language).glob(pattern))
    tables = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files)
    return [{"exhaustive": table.get("exhaustive", False), **case} for table in tables for case in table["case"]]


def case_named(language, name):
    return next(case for case in cases_of(language) if case["name"] == name)


def task_record(language, task_id, case):
    source = (repos_of(language) / case["file"]).read_bytes().decode()
    start, end = case["lines"]
    code = "\n".join(source.split("\n")[start - 1 : end]).strip()
    return {
        "task_id": task_id,
        "function_name": case["function"],
        "file_path": case["file"],
        "focal_code": code,
        "file_content": source,
        "language": language,
        "function_component": {"name": case["function"], "signature": "", "start_line": start, "end_line": end},
        "metadata": {"class_name": case.get("class", ""), "class_signature": ""},
    }


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def verdict_on(judge, task, reply):
    """As a run records it."""
    try:
        return judge.judge(task, reply)
    except HarnessError as error:
        return Verdict(outcome="harness_error", reason=str(error))


def check_verdict(case, verdict):
    """A case's optional keys are checked only where it gives them."""
    shown = f"{verdict.reason}\n{verdict.log}"
    assert verdict.outcome.value in case["outcome"], shown
    found = {"compiled": verdict.compiled, "passed": verdict.tests_passed, "invoked": verdict.invoked}
    assert {key: found[key] for key in found if key in case} == {key: case[key] for key in found if key in case}, shown
    if "coverage" in case:
        assert case["coverage"][0] <= verdict.line_coverage <= case["coverage"][1], verdict.coverage
    if "flags" in case:
        assert [flag.value for flag in verdict.flags] == case["flags"], shown
    if "reward" in case:
        assert case["reward"][0] <= verdict.reward <= case["reward"][1], verdict.mutation
