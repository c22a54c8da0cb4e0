"""`crawl --changed-from`."""

import shutil

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.cli import main
from tests.support.cases import LANGUAGES
from tests.support.shops import commit_all, copy_shop, crawl, git, names, write_files

TILL = "src/shop/till.py"


def edit(shop, old, new):
    (file,) = (
        each for each in shop.rglob("*") if ".git" not in each.parts and each.is_file() and old in each.read_text()
    )
    file.write_text(file.read_text().replace(old, new))


def branched(language, folder):
    shop = copy_shop(language, folder)
    commit_all(shop)
    git(shop, "checkout", "-b", "work")
    return shop


def changed(shop, *more, source=None):
    records = crawl(shop.parent / "tasks.jsonl", source or shop, "--changed-from=main", *more)
    return names(each for each in records if "function_name" in each)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("is_committed", [False, True])
def test_only_the_edited_function_is_kept(tmp_path, language, is_committed):
    shop = branched(language, tmp_path)
    edit(shop, "7001", "7002")
    if is_committed:
        commit_all(shop)
    assert changed(shop) == ["receipt"]


def test_what_the_other_branch_did_since_is_no_change(tmp_path):
    shop = branched("python", tmp_path)
    git(shop, "checkout", "main")
    edit(shop, "amount = 0", "amount = 1")
    commit_all(shop)
    git(shop, "checkout", "work")
    edit(shop, "7001", "7002")
    assert changed(shop) == ["receipt"]


def test_a_line_that_was_only_removed_is_a_change(tmp_path):
    shop = branched("python", tmp_path)
    edit(shop, "    amount = 0\n", "")
    assert changed(shop, "--min-lines=1") == ["total"]


def test_a_file_that_git_does_not_track_yet_is_new(tmp_path):
    shop = branched("python", tmp_path)
    shutil.copy(shop / TILL, shop / "src/shop/ünicode till.py")
    assert changed(shop) == ["receipt", "total"]


@pytest.mark.parametrize("how", ["moved", "pushed down", "crlf"])
def test_a_function_that_only_moved_or_got_other_line_endings_is_unchanged(tmp_path, how):
    shop = branched("python", tmp_path)
    source = (shop / TILL).read_text().replace("7001", "7002")
    (shop / TILL).unlink()
    path = "src/shop/counter.py" if how == "moved" else TILL
    write_files(shop, {path: source.replace("\n", "\r\n") if how == "crlf" else f"import os\n\n{source}"})
    assert changed(shop) == ["receipt"]


@pytest.mark.parametrize("kind", ["inner folder", "url", "revision", "submodule"])
def test_every_kind_of_source_has_its_changes(tmp_path, own_home, kind):
    shop = branched("python", tmp_path)
    outer = write_files(tmp_path / "outer", {"README": ""})
    commit_all(outer)
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", str(shop))
    commit_all(outer)
    edit(outer / "shop", "7001", "7002")
    edit(shop, "7001", "7002")
    commit_all(shop)
    sources = {"inner folder": shop / "src", "url": f"{shop.as_uri()}@work", "revision": shop, "submodule": outer}
    assert changed(shop, *["--revision=work"] * (kind == "revision"), source=sources[kind]) == ["receipt"]


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_with_no_change_every_step_says_so_and_succeeds(project, workers):
    shop = branched("python", project.folder)
    edit(shop, "OWN_TEST", "only a test has changed")
    said = "no function that the filters keep differs from the merge base with main"
    assert said in project.command("crawl shop --changed-from main --output tasks.jsonl --validate")
    model = ("--xrepotest-model=gpt-4o", "--xrepotest-tasks=tasks.jsonl", "--xrepotest-gain")
    ended = project.run(*model, workers, "--xrepotest-fail-under=gain_rate=50", "--junitxml=junit.xml", bare=True)
    assert (ended.status, said in ended.output, project.junit()) == (0, True, {})
    assert said in project.command("run --tasks tasks.jsonl --lang python --model gpt-4o")
    assert said in project.command("export --tasks tasks.jsonl --patch tests.patch")
    assert load_tasks(project.folder / "tasks.jsonl") == []


def test_a_file_without_tasks_does_not_hide_those_beside_it(tmp_path):
    shop = branched("python", tmp_path)
    assert changed(shop) == []
    crawl(tmp_path / "all.jsonl", shop)
    assert len(load_tasks(tmp_path)) == 2


@pytest.mark.parametrize("reason", ["null", '""'])
def test_a_file_without_tasks_must_give_a_reason(tmp_path, capsys, reason):
    (tmp_path / "tasks.jsonl").write_text(f'{{"no_tasks": {reason}}}\n')
    assert main(["list", f"{tmp_path}/tasks.jsonl"]) == 2
    assert "tasks.jsonl:1: focal_code is missing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--changed-from=mian"], 2, "has no revision 'mian'"),
        (["--changed-from="], 2, "has no revision ''"),
        (["--changed-from=apart"], 2, "apart has no commit in common"),
        (["--changed-from=main", "--lang=go"], 1, "no function is left"),
        (["--changed-from=main", "--subfolder=tests"], 1, "no function is left"),
    ],
)
def test_a_selection_that_is_empty_by_mistake_is_an_error(tmp_path, capsys, arguments, status, message):
    shop = branched("python", tmp_path)
    git(shop, "branch", "apart", git(shop, "commit-tree", "-m", "Apart", "HEAD^{tree}"))
    assert main(["crawl", str(shop), f"--output={tmp_path}/tasks.jsonl", *arguments]) == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "tasks.jsonl").exists()


@pytest.mark.parametrize(("clone", "hint"), [(["--depth=1"], "fetch-depth: 0"), ([], "did you mean origin/main?")])
def test_a_clone_that_lacks_the_revision_says_what_to_do(tmp_path, capsys, clone, hint):
    git(tmp_path, "clone", *clone, branched("python", tmp_path).as_uri(), "clone")
    assert main(["crawl", f"{tmp_path}/clone", f"--output={tmp_path}/tasks.jsonl", "--changed-from=main"]) == 2
    assert hint in capsys.readouterr().err
