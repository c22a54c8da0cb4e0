"""The `external_repo` fixture, in a run that names no model."""

import shutil
from pathlib import Path

import pytest

from pytest_xrepotest import NotApplied, UsageError
from pytest_xrepotest.store.archives import tree_of
from tests.support.fixes import BASE, FIXED, diff_of, history
from tests.support.shops import commit_all, git, write_files


@pytest.fixture
def origin(tmp_path, own_home):
    """A URL that serves partial clones, and the record of its fix."""
    folder = tmp_path / "a b;$(c)" / "till"
    record = history(folder)
    git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    return folder, record


def test_only_the_pinned_commits_files_are_fetched_and_then_never_again(external_repo, origin, own_home):
    folder, record = origin
    repo = external_repo(folder.as_uri(), record["base_commit"])
    assert (tree_of(repo.path), (repo.path / ".git").exists()) == (BASE, False)
    (clone,) = own_home.glob("snapshots/*/history")
    missing = git(clone, "rev-list", "--objects", "--all", "--missing=print")
    assert f"?{git(folder, 'rev-parse', 'HEAD:till.py')}" in missing
    repo.apply(record["gold_patch"])
    shutil.rmtree(folder)
    again = external_repo(folder.as_uri(), record["base_commit"][:8])
    assert (again.commit, tree_of(again.path), tree_of(repo.path)["till.py"]) == (record["base_commit"], BASE, FIXED)


def test_a_branch_is_followed_and_submodules_come_along(external_repo, origin, monkeypatch):
    folder, _ = origin
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert tree_of(external_repo(folder, "main").path)["till.py"] == FIXED
    commit_all(write_files(folder.with_name("data"), {"prices.txt": "1"}))
    git(folder, "submodule", "add", "../data")
    commit_all(folder)
    assert [each.name for each in (external_repo(folder, "main").path / "data").iterdir()] == ["prices.txt"]


def test_a_diff_that_does_not_fit_changes_nothing(external_repo, origin):
    repo = external_repo(origin[0], "main")
    before = tree_of(repo.path)
    with pytest.raises(NotApplied, match=r"till\.py"):
        repo.apply(diff_of({"a.txt": b"new\n", "till.py": b"other\n"}))
    assert tree_of(repo.path) == before


@pytest.mark.parametrize("link", ["out", "__pycache__"])
def test_a_diff_never_writes_through_a_link(external_repo, origin, tmp_path, link):
    repo, outside = external_repo(origin[0], "main"), write_files(tmp_path / "outside", {"x": "mine"})
    (repo.path / link).symlink_to(outside)
    with pytest.raises(NotApplied):
        repo.apply(diff_of({f"{link}/x": b"theirs"}))
    assert tree_of(outside) == {"x": b"mine"}


@pytest.mark.parametrize(
    ("url", "commit"),
    [
        ("--upload-pack=touch ran", "main"),
        ("ext::touch ran", "main"),
        (None, "--upload-pack=touch ran"),
        (None, "$(touch ran)"),
    ],
)
def test_neither_a_url_nor_a_revision_is_ever_run(external_repo, origin, tmp_path, monkeypatch, url, commit):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError):
        external_repo(url or origin[0], commit)
    assert list(tmp_path.rglob("ran")) == []


@pytest.mark.docker
def test_tests_run_in_the_sandbox_and_a_failure_or_a_timeout_is_a_result(external_repo, origin):
    folder, record = origin
    repo = external_repo(folder.as_uri(), record["base_commit"])
    repo.apply(record["gold_patch"])
    assert repo.run_tests().tests == dict.fromkeys(
        ["tests/test_till.py::test_count", "tests/test_till.py::test_hidden_total"], "passed"
    )
    (repo.path / "till.py").write_bytes(BASE["till.py"])
    failed = repo.run_tests("touch made && python3 -m pytest --junitxml=out.xml", junit_file="out.xml")
    assert (failed.passed, failed.named("failed")) == (False, {"tests.test_till::test_hidden_total"})
    late = repo.run_tests("echo started; sleep 600 & sleep 600", timeout=0.5)
    assert (late.passed, late.timed_out, "started" in late.output) == (False, True, True)
    assert not (repo.path / "made").exists()


@pytest.mark.parametrize("keep", ["", "1"])
def test_the_copy_is_removed_unless_it_is_to_be_kept(project, origin, tmp_path, keep):
    project.environment |= {"KEEP_OUTPUT": keep, "XREPOTEST_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    project.write(
        "test_mine.py",
        f"def test_mine(external_repo):\n    print('\\nat', external_repo({str(origin[0])!r}, 'main').path)\n",
    )
    ended = project.run("-s", "test_mine.py", bare=True)
    (path,) = (line.removeprefix("at ") for line in ended.output.split("\n") if line.startswith("at "))
    assert (ended.status, Path(path).exists(), f"keeping {path}" in ended.output) == (0, bool(keep), bool(keep))
