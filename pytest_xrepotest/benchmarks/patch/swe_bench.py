"""Reads SWE-bench's task records, as SWT-bench's datasets also hold them."""

import re

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.store.jsonl import Record

#: Its own lists name tests as its log parsers do, so a run finds them anew. The rest could show the fix.
_LEFT_OUT = {"repo", "problem_statement", "patch", "FAIL_TO_PASS", "PASS_TO_PASS", "hints_text", "text"}
_WRAPPED = re.compile(r"\s*<patch>\r?\n(.*?)</patch>\s*", re.DOTALL)
_CHANGED_FILE = re.compile(r"^diff --git a/(\S+)", re.MULTILINE)


def is_swe_bench(record: Record) -> bool:
    return (
        bool({"problem_statement", "patch"} & record.keys()) and not {"task_description", "gold_patch"} & record.keys()
    )


def in_our_keys(record: Record) -> Record:
    """Any of our own keys that the record has stays, such as `repo_url`, `docker_image` or `test_command`."""
    for key in ("repo", "patch", "test_patch", "problem_statement"):
        if not isinstance(record.get(key), str) or not record[key].strip():
            raise UsageError(f"a SWE-bench record needs `{key}`, as text")
    diffs = [record["patch"], record["test_patch"]]
    if any(map(_WRAPPED.fullmatch, diffs)):
        # Datasets that wrap a diff do not agree on which key holds the tests.
        diffs = sorted(
            (found[1] if (found := _WRAPPED.fullmatch(each)) else each for each in diffs), key=_share_of_tests
        )
    own = {key: value for key, value in record.items() if key not in _LEFT_OUT}
    fix = {"task_description": record["problem_statement"], "gold_patch": diffs[0], "test_patch": diffs[1]}
    return {"repo_url": f"https://github.com/{record['repo'].strip()}", **own, **fix}


def _share_of_tests(diff: str) -> float:
    paths = _CHANGED_FILE.findall(diff)
    return sum(role_of(path, None) == "test" or bool(re.search(r"(^|/)test_|_test\.", path)) for path in paths) / (
        len(paths) or 1
    )
