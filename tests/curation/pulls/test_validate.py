import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from pytest_xrepotest.curation.pulls.bases import base_and_fix
from pytest_xrepotest.curation.pulls.clones import Clone
from pytest_xrepotest.curation.pulls.records import RawTask, now
from tests.support.histories import PURPOSE, curate, drops, harvest, wide, written
from tests.support.shops import git

SMALL = ("--min-files=1", "--min-modules=1", "--min-layers=1")
TURNED = "tests/test_receipt.py::test_an_empty_cart_costs_nothing"


def mended(shop):
    """A fix of `receipt`, with its test."""
    test = "from shop.parts import Cart\nfrom shop.till import receipt\n\n"
    test += "def test_an_empty_cart_costs_nothing():\n    assert receipt(Cart([])) == 0\n"
    till = (shop.folder / "src/shop/till.py").read_text().replace("return -1", "return 0")
    return {"src/shop/till.py": till, "tests/test_receipt.py": test}


def validate(*arguments, status=0):
    curate("validate", *arguments, status=status)
    return {task["instance_id"]: task for task in written("tasks")} if Path("output/tasks.json").exists() else {}


def as_gemini_cli_records(shop, before, after, base_commit):
    """Its diff is the files' hunks under plain headers, which are wrong for a new file."""
    paths = shop.git("diff", "--name-only", before, after).split()
    hunks = {path: shop.git("diff", before, after, "--", path).partition("\n@@")[2] for path in paths}
    return {
        "instance_id": "acme__shop__1",
        "repo_url": shop.folder.as_uri(),
        "repo_full_name": "acme/shop",
        "base_commit": base_commit,
        "pr_number": 1,
        "pr_title": PURPOSE,
        "pr_url": "",
        "issue_number": None,
        "task_description": PURPOSE,
        "task_type": "bugfix",
        "gold_patch": "\n".join(f"--- a/{path}\n+++ b/{path}\n@@{hunk}" for path, hunk in hunks.items()),
        "changed_files": paths,
        "changed_modules": ["src", "tests"],
        "layers_touched": ["test", "core"],
        "languages": ["python"],
        "temporal_metadata": {"pr_created": "2024-06-01T00:00:00Z", "post_cutoff": True},
        "harvested_at": "2026-03-20T10:11:12.131415",
        **{f"passes_{gate}_gate": True for gate in ("file_count", "layer", "issue_linkage", "leakage")},
    }


@pytest.mark.docker
def test_only_a_fix_that_turns_a_test_green_is_valid_and_the_benchmark_runs_it(shop, project, own_home):
    base, started = shop.commit("Add a test that never passes", {"tests/test_old.py": "def test_old(): 1 / 0"}), now()
    shop.squash(1, mended(shop))
    shop.squash(2, {"src/shop/more.py": "", "tests/test_more.py": "def test_passes_either_way(): pass"})
    shop.squash(3, {"tests/test_old.py": "def test_old(): pass"})
    harvest("shop", *SMALL)
    (task,) = validate().values()
    assert (task["instance_id"], task["base_commit"], task["language"]) == ("shop__1", base, "python")
    assert (task["fail_to_pass"], task["pass_to_pass"]) == ([TURNED], ["tests/test_till.py::test_total"])
    assert ("test_receipt" in task["gold_patch"], "test_receipt" in task["test_patch"]) == (False, True)
    assert task["required_files"] == ["src/shop/till.py", "src/shop/parts.py"]
    assert (task["dependency_graph"]["edges"], task["dependency_depth"]) == ([task["required_files"]], 1)
    assert started <= datetime.fromisoformat(task["validated_at"]) <= now()
    assert {name: (gate, reason.partition("\n")[0]) for name, (gate, reason) in drops("dropped_tasks").items()} == {
        "shop__2": ("tests", "no test fails before the fix and passes with it every time"),
        "shop__3": ("source", "it changes only tests and their configuration"),
    }
    project.environment["XREPOTEST_HOME"] = str(own_home)
    for model, status, summary in (("reference", 0, "1 passed"), ("empty", 1, "1 failed")):
        options = ("--xrepotest-benchmark=patch", "--xrepotest-tasks=output/tasks.json", f"--xrepotest-model={model}")
        ended = project.run(*options, bare=True)
        assert (ended.status, summary in ended.output) == (status, True)


@pytest.mark.docker
def test_gemini_cli_s_raw_task_is_moved_to_the_commit_before_its_fix(shop):
    merge = shop.merge("Merge pull request #1 from ann/topic", (PURPOSE, mended(shop)))
    base = shop.git("rev-parse", "HEAD^")
    Path("theirs.json").write_text(json.dumps([as_gemini_cli_records(shop, base, merge, merge)]))
    (task,) = validate("theirs.json").values()
    assert (task["base_commit"], task["fix_commit"], task["fail_to_pass"]) == (base, merge, [TURNED])


def test_gemini_cli_s_base_is_found_after_a_rebase_and_kept_where_it_is_right(shop):
    base = shop.commit("Something else", {"other.txt": "text\n"})
    shop.commit("First half", {"src/shop/a.py": "A = 1\n"})
    last = shop.commit("Second half", wide(1))
    for recorded, found in ((last, (base, last)), (base, (base, None))):
        raw = RawTask.model_validate(as_gemini_cli_records(shop, base, last, recorded))
        assert base_and_fix(raw, Clone(shop.folder)) == found


@pytest.mark.docker
def test_a_command_stands_in_for_the_language_s_way_and_a_lost_clone_for_its_url(shop, tmp_path):
    shop.squash(1, mended(shop))
    git(tmp_path, "clone", shop.folder.as_uri(), "clone")
    harvest("clone", *SMALL)
    shutil.rmtree("clone")
    command = "PYTHONPATH=src python3 -m pytest --junitxml=report.xml tests/test_receipt.py"
    (task,) = validate(f"--test-command={command}", "--junit-file=report.xml", "--context-depth=0").values()
    assert (task["repo_url"], task["test_command"], task["pass_to_pass"]) == (shop.folder.as_uri(), command, [])
    assert ["empty_cart" in name for name in task["fail_to_pass"]] == [True]
    assert task["required_files"] == ["src/shop/till.py"]


@pytest.mark.docker
def test_a_shallow_clone_will_do(shop, tmp_path):
    shop.commit("Something else", {"other.txt": ""})
    shop.squash(1, mended(shop))
    git(tmp_path, "clone", "--depth=2", shop.folder.as_uri(), "shallow")
    harvest("shallow", *SMALL)
    assert [task["fail_to_pass"] for task in validate().values()] == [[TURNED]]


@pytest.mark.docker
def test_a_record_that_does_not_fit_its_repository_is_dropped_with_the_reason(shop):
    shop.squash(1, mended(shop))
    (raw,) = harvest("shop", *SMALL).values()
    changes = {
        "gate": {"passes_leakage_gate": False},
        "commit": {"base_commit": "f" * 40},
        "diff": {"base_commit": shop.head},
        "blank": {"task_description": " "},
    }
    Path("raw.json").write_text(json.dumps([{**raw, **each, "instance_id": name} for name, each in changes.items()]))
    assert validate("raw.json", status=1) == {}
    gates = {name: gate for name, (gate, _) in drops("dropped_tasks").items()}
    assert gates == {"gate": "harvest", "commit": "base", "diff": "base", "blank": "harvest"}


def test_bad_input_is_named_before_any_test_runs(shop, capsys):
    shop.squash(1, wide(1))
    (raw,) = harvest("shop").values()
    cases = [
        ([], [], "the file of raw tasks raw.json is empty"),
        ([{**raw, "base_commit": "--all"}], [], "raw.json:1: base_commit"),
        ([raw, {**raw, "gold_patch": "other"}], [], "two tasks have the id shop__1"),
        ([raw], ["--junit-file=a.xml"], "--junit-file needs a --test-command"),
        ([raw], ["--lang=cobol"], "cobol"),
    ]
    for records, options, message in cases:
        Path("raw.json").write_text(json.dumps(records))
        curate("validate", "raw.json", *options, status=2)
        assert message in capsys.readouterr().err
