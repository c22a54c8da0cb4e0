"""What the `patch` benchmark makes of replies and task files, and what it shows a model."""

import pytest

from pytest_xrepotest import NotApplied, UsageError, build_prompt, load_tasks
from pytest_xrepotest.benchmarks.patch.extraction import applied, extract_diff
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import Executable, Link
from tests.support.cases import write_jsonl
from tests.support.fixes import BASE, FIXED, diff_of, task_file
from tests.support.shops import commit_all, write_files

pytestmark = pytest.mark.usefixtures("own_home")

TREE = {"src/a.py": b"one\ntwo\nthree\nfour\n", "README.md": b"```\nold\n```\n"}
BODY = " one\n-two\n+2\n+2.5\n three\n"
DIFF = f"--- a/src/a.py\n+++ b/src/a.py\n@@ -1,3 +1,4 @@\n{BODY}"
README = "--- a/README.md\n+++ b/README.md\n@@ -1,3 +1,3 @@\n ```\n-old\n+new\n ```\n"
EDITED = {**TREE, "src/a.py": b"one\n2\n2.5\nthree\nfour\n"}


@pytest.mark.parametrize(
    "reply",
    [
        DIFF,
        f"Here:\n```diff\n{DIFF}```\n- It adds a line.",
        f"{DIFF}\n- It adds a line.\n- That is all.",
        f"```patch\n{DIFF}```".replace("\n", "\r\n"),
        "1. Apply:\n" + "".join(f"   {line}\n" for line in f"```\n{DIFF}```".split("\n")),
        f"<think>\n```diff\n{README}```\n</think>\n```diff\n{DIFF}```\nAgain:\n```diff\n{DIFF}```",
        DIFF.replace("-1,3 +1,4", "-40,9 +40,2"),
        DIFF.replace("-1,3 +1,4", "-1,2 +1,2"),
        DIFF.removesuffix(" three\n"),
        DIFF.replace("a/src", "src").replace("b/src", "src"),
        f"From 1234\nSubject: fix\n---\ndiff --git a/src/a.py b/src/a.py\n{DIFF}-- \n2.47.0\n",
    ],
    ids=[
        *("bare", "fenced", "before a list", "CRLF", "indented", "after reasoning, twice", "wrong numbers"),
        *("too low a count", "no context after", "no prefixes", "format-patch"),
    ],
)
def test_a_diff_is_found_and_applied_whole_however_it_is_wrapped_or_numbered(reply):
    assert applied(TREE, extract_diff(reply)) == EDITED


@pytest.mark.parametrize("between", ["", "```\nAnd:\n```diff\n"])
def test_several_files_are_patched_even_where_the_context_holds_a_fence(between):
    reply = f"```diff\n{README.replace('-1,3', '-1,7')}{between}{DIFF}```"
    assert applied(TREE, extract_diff(reply)) == {**EDITED, "README.md": b"```\nnew\n```\n"}


def test_a_diff_of_our_own_carries_any_file():
    after = {"src/a.py": b"caf\xe9\r\n", "run é.sh": Executable(b"</think>"), "link": Link(b"src"), "empty": b""}
    patched = applied(TREE, extract_diff(make_diff(TREE, after)))
    assert (patched, type(patched["run é.sh"]), type(patched["link"])) == (after, Executable, Link)


@pytest.mark.parametrize(
    "diff",
    [
        DIFF.replace("-two", "-deux"),
        DIFF.replace("a.py", "b.py"),
        *(f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n" for path in ("../out", ".git/config", "src/a.py/x")),
    ],
)
def test_a_diff_that_does_not_fit_or_leaves_the_repository_is_refused(diff):
    with pytest.raises(NotApplied):
        applied(TREE, diff)


def test_the_model_sees_the_repository_before_the_fix_and_no_record_holds_the_fix(tmp_path):
    (task,) = load_tasks(task_file(tmp_path), benchmark="patch")
    prompt = build_prompt(task, benchmark="patch")
    assert ("sum(prices[1:])" in prompt.system, "leaves out the first price" in prompt.user) == (True, True)
    assert "hidden_total" not in f"{prompt}{task.model_dump()}{task.reference_answer}"
    assert (task.language, task.reference_answer) == ("python", diff_of({"till.py": FIXED}))
    assert {path.name for path in task.repository_folder.iterdir()} == {"till.py", "tests", ".gitignore"}


def test_a_budget_keeps_the_source_that_is_most_like_the_issue(tmp_path):
    filler = {f"other{number}.py": f"unrelated_{number} = 1\n" * 80 for number in range(60)}
    base = commit_all(write_files(tmp_path / "large", {**BASE, **filler}))
    (task,) = load_tasks(task_file(tmp_path, repo_url="large", base_commit=base), benchmark="patch")
    tight, told = (
        build_prompt(task, benchmark="patch", prompt_budget=1500),
        build_prompt(task, "file_context", benchmark="patch"),
    )
    assert ("sum(prices[1:])" in tight.system, len(tight.system + tight.user) <= 4500) == (True, True)
    assert ("sum(prices[1:])" in told.system, "unrelated" in told.system) == (True, False)
    with pytest.raises(UsageError, match="needs a function"):
        build_prompt(task, "sliced", benchmark="patch")


def test_a_clone_in_the_repos_folder_takes_the_place_of_the_url(tmp_path):
    file = task_file(tmp_path, repo_url=(tmp_path / "gone/till.git").as_uri())
    assert load_tasks(file, repos=tmp_path, benchmark="patch")[0].repository == "till"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"base_commit": "main"}, "must be the commit before the fix"),
        ({"base_commit": "f" * 40}, "has no revision"),
        ({"base_commit": "--upload-pack=true"}, "is no git URL and revision"),
        ({"repo_url": "nowhere"}, "neither a git URL nor a folder"),
        ({"gold_patch": diff_of({"tests/test_till.py": b""})}, "changes only tests"),
        ({"gold_patch": "soon", "language": "python"}, "gold_patch does not apply"),
        ({"language": "cobol"}, "needs a `test_command`"),
        ({"task_description": " "}, "task_description"),
        ({"format_version": 2}, "needs a newer"),
    ],
)
def test_a_task_that_cannot_be_judged_is_refused_with_its_place(tmp_path, changes, message):
    with pytest.raises(UsageError, match=f"fixes.jsonl:1: .*{message}"):
        load_tasks(task_file(tmp_path, **changes), benchmark="patch")


def test_an_id_is_used_once(tmp_path):
    record = {"instance_id": 7, "repo_url": "a", "base_commit": "b", "task_description": "c", "gold_patch": DIFF}
    with pytest.raises(UsageError, match=r":2: the id 7 is already used at .*:1"):
        load_tasks(write_jsonl(tmp_path / "twice.jsonl", [record, record]), benchmark="patch")
