import json
import os
from pathlib import Path

import pytest

from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.trees import changes_between
from tests.support.histories import PURPOSE, curate, drops, harvest, wide
from tests.support.shops import git, write_files


def test_a_merge_becomes_a_task_on_the_commit_before_it_with_no_request(shop, api):
    fix = shop.merge(
        f"Merge pull request #7 from ann/topic\n\n{PURPOSE}",
        (f"{PURPOSE}\n\nCloses #3\n\nSigned-off-by: Ann <ann@example.org>", wide(1), "2024-05-05"),
    )
    task = harvest(shop.folder)["shop__7"]
    assert (task["base_commit"], task["fix_commit"]) == (shop.git("rev-parse", "HEAD^"), fix)
    assert task["changed_files"] == sorted(wide(1))
    assert (task["task_description"], task["issue_number"]) == (f"{PURPOSE}\n\nCloses #3", 3)
    assert (task["task_type"], task["layers_touched"], task["languages"]) == ("bugfix", ["core", "test"], ["Python"])
    assert task["temporal_metadata"] == {"pr_created": "2024-05-05T12:00:00+00:00", "post_cutoff": True}
    assert (api.requests, shop.git("status", "--porcelain")) == ([], "")
    assert not harvest(shop.folder, "--cutoff=2024-05-06")["shop__7"]["temporal_metadata"]["post_cutoff"]


def test_each_forge_s_merges_are_found_and_direct_commits_only_on_request(shop):
    shop.squash(1, wide(1))
    shop.merge(f"{PURPOSE} (#2)", (PURPOSE, wide(2)))
    shop.merge(f"Merge branch 'topic' into 'main'\n\n{PURPOSE}\n\nSee merge request acme/shop!3", (PURPOSE, wide(3)))
    shop.merge("Merged in topic (pull request #4)", (PURPOSE, wide(4)))
    plain = shop.merge("Merge branch 'topic'", (PURPOSE, wide(5)))
    shop.merge("Merge branch 'main' of elsewhere", (PURPOSE, wide(6)))
    again = shop.squash(1, wide(7))
    direct = shop.commit(PURPOSE, wide(8))
    tasks = harvest(shop.folder)
    assert len(tasks) == 6
    assert {"shop__1", "shop__2", "shop__3", "shop__4", f"shop__{plain[:12]}"} < set(tasks)
    assert {task["task_description"] for task in tasks.values()} == {PURPOSE}
    assert [task["fix_commit"] for task in harvest(shop.folder, "--max-prs=1").values()] == [again]
    assert set(harvest(shop.folder, "--all-commits")) == {*tasks, f"shop__{direct[:12]}"}


def test_the_merge_of_a_release_branch_is_no_task_but_its_pull_requests_are(shop):
    shop.git("branch", "stable")
    shop.merge("Merge pull request #1 from ann/topic", (PURPOSE, wide(1)))
    shop.git("switch", "stable")
    shop.git("merge", "--no-ff", "--message=Merge pull request #2 from acme/main", "main")
    assert list(harvest(shop.folder)) == ["shop__1"]
    assert drops() == {"shop__2": ("history", "it brings in other pull requests, such as #1")}


def test_every_drop_has_its_reason_and_every_threshold_can_be_set(shop):
    in_tests = {f"tests/{name}.py": "" for name in "vwxy"}
    shop.squash(1, {"src/shop/a.py": "", "tests/test_a.py": ""})
    shop.squash(2, {**{f"src/shop/{name}.py": "" for name in "vwxy"}, "src/shop/api/z.py": ""})
    shop.squash(3, {**in_tests, "CHANGES.md": "A line"})
    shop.squash(4, wide(4), "Fix it")
    shop.squash(5, wide(5), "Some things that I did on a rainy afternoon")
    shop.squash(6, {**wide(6), "src/shop/a.py": "def round_up(price): ..."}, body="It should call round_up().")
    assert harvest(shop.folder, status=1) == {}
    assert drops() == {
        "shop__1": ("files", "changed files: 2, under 5"),
        "shop__2": ("files", "modules: 1, under 2"),
        "shop__3": ("layers", "layers (test): 1, under 2"),
        "shop__4": ("linkage", "characters of description: 6, under 30"),
        "shop__5": ("linkage", "it names no issue, and no purpose such as a fix"),
        "shop__6": ("leakage", "the description names what the fix defines: round_up"),
    }
    options = (
        "min-files=2",
        "min-modules=1",
        "min-layers=1",
        "min-description=6",
        "linkage=none",
        "max-leaked-names=1",
    )
    for number, option in enumerate(options, 1):
        assert list(harvest(shop.folder, f"--{option}")) == [f"shop__{number}"]
    assert list(harvest(shop.folder, "--min-name-length=9")) == ["shop__6"]


def test_only_a_link_to_one_of_its_own_issues_counts_as_one(shop):
    shop.git("remote", "add", "origin", "https://ann:secret@example.org/acme/shop.git")
    bodies = (
        "See #8. Closes: #9",
        "See https://example.org/acme/shop/issues/12",
        "See other/till#13, &#39; and https://example.org/other/till/issues/14",
        "<!-- Fixes #123 -->",
    )
    for number, body in enumerate(bodies, 1):
        shop.squash(number, wide(number), body=body)
    tasks = harvest(shop.folder, "--linkage=issue")
    assert {name: task["issue_number"] for name, task in tasks.items()} == {"acme__shop__1": 9, "acme__shop__2": 12}
    assert "secret" not in json.dumps(tasks)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("src/a.go", "package a\n\nfunc (c Cart) roundUp() int { return 1 }\n"),
        ("src/a.jl", "roundUp(price) = price + 1\n"),
        ("src/a.php", "<?php\nclass A { public function roundUp() { return 1; } }\n"),
        ("src/a.py", "class roundUp:\n    pass\n"),
        ("src/a.rb", "module A\n  def self.roundUp\n    1\n  end\nend\n"),
        ("src/a.rs", "pub fn roundUp() -> i32 { 1 }\n"),
        ("src/a.ts", "export async function roundUp(price: number) {}\n"),
    ],
    ids=lambda value: value[-3:] if value.startswith("src") else "",
)
def test_a_name_leaks_if_the_fix_brings_it_in_but_not_if_it_was_there(shop, path, source):
    shop.squash(1, {**wide(1), path: source}, body="Add `roundUp`.")
    shop.squash(2, {**wide(2), path: f"{source}\n"}, body="`roundUp` is wrong.")
    assert (list(harvest(shop.folder)), drops()["shop__1"][0]) == (["shop__2"], "leakage")


@pytest.mark.parametrize("content", [b"plain\r\nno final line break", b"caf\xe9\n"], ids=["utf-8", "latin-1"])
def test_the_diff_holds_every_kind_of_change_whatever_the_user_s_git_settings(shop, content):
    before = tree_of(shop.folder)
    shop.git("config", "diff.noprefix", "true")
    shop.git("config", "color.ui", "always")
    shop.git("mv", "src/shop/parts.py", "src/shop/pieces.py")
    shop.git("rm", "pyproject.toml")
    (shop.folder / "src/shop/till.py").chmod(0o755)
    (shop.folder / "link.py").symlink_to("src/shop/till.py")
    odd = {"logo.png": b"\x89PNG\0\1", "src/a ü.txt": content, os.fsdecode(b"src/caf\xe9.py"): ""}
    shop.squash(1, wide(1, **odd))
    after = apply_diff(before, harvest(shop.folder)["shop__1"]["gold_patch"])
    assert changes_between(after, tree_of(shop.folder)) == {}


def test_a_url_a_bare_clone_and_a_shallow_one_give_what_they_hold(shop, tmp_path):
    first = shop.squash(1, wide(1))
    shop.squash(2, wide(2))
    git(tmp_path, "clone", "--bare", shop.folder, "bare.git")
    git(tmp_path, "clone", "--depth=2", shop.folder.as_uri(), "shallow")

    def numbers(*arguments):
        return [task["pr_number"] for task in harvest(*arguments).values()]

    assert numbers("bare.git") == numbers(shop.folder.as_uri()) == [2, 1]
    assert numbers(f"{shop.folder.as_uri()}@{first}") == numbers("shop", f"--revision={first}") == [1]
    assert numbers("shallow") == [2]
    assert [gate for gate, _ in drops().values()] == ["history"]


def test_a_harvest_that_finds_nothing_keeps_the_earlier_one_and_says_so(shop, capsys):
    shop.squash(1, wide(1))
    assert harvest(shop.folder) == harvest(shop.folder, "--min-files=9", status=1)
    assert "which stays as it was" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere is no OWNER/NAME, git URL, folder or list of them"),
        (["list.txt"], "list.txt:3: no such thing is no OWNER/NAME"),
        ([], "cannot read the file of scored repositories output/scored_repos.json"),
        (["--scored=scored.json"], "scored.json:1: repo_url: field required"),
        (["--scored=newer.json"], "format_version"),
        (["shop", "--output=shop"], "--output would replace shop"),
        (["shop", "-o", "a.json", "--dropped=a.json"], "--dropped would replace a.json"),
        (["acme/shop", "--github-api=somewhere"], "the address of GitHub's API must be like"),
    ],
)
def test_bad_input_is_named(tmp_path, capsys, arguments, message):
    files = {"list.txt": "# Ours\nshop\nno such thing", "scored.json": "[{}]", "newer.json": '{"format_version": 2}'}
    write_files(tmp_path, {**files, "shop/file": ""})
    curate("harvest", *arguments, status=2)
    assert message in capsys.readouterr().err
    assert not Path("output/raw_tasks.json").exists()


def test_a_repository_that_cannot_be_read_spares_the_others(shop):
    shop.squash(1, wide(1))
    assert list(harvest("shop/src", "shop", status=1)) == ["shop__1"]
    assert drops() == {"src": ("error", f"{shop.folder}/src is not the top of a git repository")}


def test_a_name_that_the_terminal_cannot_show_is_spelled_out(shop, project):
    shop.squash(1, wide(1))
    shop.folder.rename("café")
    project.environment["PYTHONIOENCODING"] = "ascii"
    assert "caf\\xe9: found 1 merged, kept 1" in project.command("curate harvest café")
