from pathlib import Path

import pytest

from pytest_xrepotest.curation.pulls.records import ScoredRepo, Scores
from pytest_xrepotest.curation.pulls.scores import selected
from pytest_xrepotest.environments.own_tests import FolderTests
from pytest_xrepotest.store.diffs import make_diff
from tests.support.histories import History, curate, drops, harvest, wide, written
from tests.support.shops import commit_all, write_files

#: Only one file of each shop uses another. Empty files and tests do not count.
DENSITIES = {"go": 0.5, "julia": 0.5, "php": 0.3333, "python": 0.5, "ruby": 0.5, "rust": 0.5}


def score(*arguments, status=0):
    curate("score", *arguments, status=status)
    return {repo["full_name"]: repo for repo in written("scored_repos")}


@pytest.mark.parametrize("language", DENSITIES)
def test_import_density_is_the_share_of_source_files_that_use_another(tmp_path, language):
    repo = score(History(tmp_path, language).folder, "--skip-baseline")["shop"]
    assert (repo["primary_language"].lower(), repo["scores"]["import_density"]) == (language, DENSITIES[language])


def test_the_composite_weighs_the_four_signals(tmp_path):
    shop = History(tmp_path)
    shop.squash(1, dict.fromkeys(wide(1), ""))
    for number in (2, 3, 4):
        shop.squash(number, {"README.md": str(number)})
    python = sum(path.stat().st_size for path in shop.folder.rglob("*.py"))
    workflow = "on: push\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: pytest\n"
    padded = {"src/shop/a.py": "#" * (9000 - python), "web/till.js": " " * 1000, "vendor/big.js": " " * 50_000}
    shop.commit("More", {".github/workflows/test.yml": workflow, **padded})
    assert score(shop.folder, "--skip-baseline")["shop"]["scores"] == {
        "import_density": 0.3333,
        "multi_file_pr_ratio": 0.25,
        "ci_complexity": 0.2,
        "language_diversity": 0.2,
        "composite": round(0.35 / 3 + 0.30 * 0.25 + 0.15 * 0.2 + 0.20 * 0.2, 4),
    }


@pytest.mark.parametrize(
    ("composites", "percentile", "kept"),
    [
        (range(10), 70, [7, 8, 9]),
        ([4], 70, [4]),
        ([1, 5, 5, 5], 70, [5, 5, 5]),
        ([1, 2], 0, [1, 2]),
        ([1, 2], 100, [2]),
    ],
)
def test_those_at_or_above_the_percentile_of_the_healthy_are_selected(composites, percentile, kept):
    def repo(tenths, reason=None):
        named = {"repo_url": "", "full_name": str(tenths), "scores": Scores(composite=tenths / 10)}
        return ScoredRepo(**named, baseline_tests_pass=not reason, selected=False, drop_reason=reason)

    judged = selected([*map(repo, composites), *[repo(10, "its tests fail")] * 9], percentile)
    assert [int(each.full_name) for each in judged if each.selected] == kept
    assert all(each.drop_reason for each in judged if not each.selected)


def test_only_selected_clones_are_harvested(shop, tmp_path):
    shop.squash(1, wide(1))
    commit_all(write_files(tmp_path / "notes", {"README.md": "No code"}))
    assert set(score("shop", "notes", "--skip-baseline")["notes"]["scores"].values()) == {0}
    assert drops("dropped_repos")["notes"][0] == "percentile"
    assert list(harvest()) == ["shop__1"]


@pytest.mark.docker
def test_a_repository_whose_tests_fail_hang_or_cannot_be_run_is_dropped(shop, tmp_path):
    others = {
        "failing": {"test_a.py": "def test_fine(): pass\ndef test_broken(): assert False"},
        "hanging": {"test_a.py": "import time\ndef test_long(): time.sleep(600)"},
        "foreign": {"a.test.ts": "test('a', () => {})"},
    }
    for name, files in others.items():
        commit_all(write_files(tmp_path / name, files))
    # Only what is committed counts.
    Path("shop/tests/test_draft.py").write_text("def test_draft(): assert False")
    repos = score("shop", "failing", "foreign") | score("hanging", "--timeout=1", status=1)
    assert {name: (repo["baseline_tests_pass"], repo["drop_reason"]) for name, repo in repos.items()} == {
        "shop": (True, None),
        "failing": (False, "baseline run 1: 1 of 2 tests fail, such as test_a.py::test_broken"),
        "hanging": (False, "baseline run 1: the tests run over their time limit"),
        "foreign": (False, "no plugin runs its tests in TypeScript; pass --lang, or --test-command and --image"),
    }


@pytest.mark.docker
def test_one_healthy_baseline_run_is_not_enough(shop, monkeypatch):
    """A sandbox keeps nothing from run to run, so the test that wavers is put in from outside."""
    real, patches = FolderTests.run, iter(["", make_diff({}, {"tests/test_a.py": b"def test_wavers(): assert False"})])
    monkeypatch.setattr(
        FolderTests, "run", lambda *given, **named: real(*given, **{**named, "test_patch": next(patches)})
    )
    assert score("shop", status=1)["shop"]["drop_reason"].startswith("baseline run 2: 1 of 2 tests fail")
