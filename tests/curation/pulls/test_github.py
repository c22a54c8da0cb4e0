import json
import time
from pathlib import Path

import pytest

from tests.support.histories import PURPOSE, curate, drops, harvest, wide, written

NAME = "acme/shop"
REPORT = "A cart with two prices comes to less than their sum, whatever the tax is."
SPENT = {"message": "API rate limit exceeded for user ID 1."}


@pytest.fixture
def hosted(api, shop):
    """With one pull request that makes a task."""
    api.host(NAME, shop.folder, stars=12)
    api.pull(NAME, 1, shop.squash(1, wide(1)), PURPOSE)


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client means to sleep, in place of sleeping."""
    asked = []
    monkeypatch.setattr("urllib3.util.retry.time", type("Clock", (), {"sleep": asked.append, "time": time.time}))
    return asked


def test_the_description_is_the_issue_s_where_there_is_one_that_says_enough(api, shop, hosted):
    api.issue(NAME, 20, "Totals are low", f"<!-- Say what happens. -->\r\n{REPORT}")
    api.issue(NAME, 21, "Totals are low", None)
    api.fail("issues/23", 410, {"message": "This issue was deleted"})
    for number, body in {2: "After #1, see #20", 3: "Fixes #21", 4: "Fixes #22 and #23", 5: None}.items():
        api.pull(NAME, number, shop.squash(number, wide(number)), PURPOSE, body)
    tasks = harvest(NAME)
    assert {task["pr_number"]: (task["issue_number"], task["task_description"]) for task in tasks.values()} == {
        1: (None, PURPOSE),
        2: (20, f"Totals are low\n\n{REPORT}"),
        3: (21, f"{PURPOSE}\n\nFixes #21"),
        4: (None, f"{PURPOSE}\n\nFixes #22 and #23"),
        5: (None, PURPOSE),
    }
    assert (tasks["acme__shop__2"]["pr_url"], api.tokens) == (f"{api.url}/acme/shop/pull/2", {None})


def test_the_base_is_the_commit_before_a_squash_a_merge_and_a_rebase(api, shop, hosted):
    bases = {1: shop.git("rev-parse", "HEAD^")}
    api.pull(NAME, 2, shop.merge("Merge pull request #2 from ann/topic", (PURPOSE, wide(2))), PURPOSE)
    bases |= {2: shop.git("rev-parse", "HEAD^"), 3: shop.commit("Tidy", {"other.txt": ""})}
    shop.commit("Tidy", wide(3), "2024-02-01")
    rebased = shop.commit("Finish", {"src/shop/d.py": ""}, "2024-02-02")
    api.pull(NAME, 3, rebased, PURPOSE, commits=[("2024-02-01T12:00:00Z", "Tidy"), ("2024-02-02T12:00:00Z", "Finish")])
    bases[4] = rebased
    commits = [("2024-03-01T12:00:00Z", "One"), ("2024-03-02T12:00:00Z", "Two")]
    api.pull(NAME, 4, shop.commit("Squashed under another title", wide(4)), PURPOSE, commits=commits)
    api.pull(NAME, 5, "f" * 40, PURPOSE)
    assert {task["pr_number"]: task["base_commit"] for task in harvest(NAME).values()} == bases
    assert drops() == {"acme__shop__5": ("history", "its merge commit is on no branch of the repository")}


def test_pages_are_followed_only_as_far_as_needed(api, shop, hosted):
    for number in range(2, 250):
        api.pull(NAME, number, None)
    many = {f"src/shop/part_{number}.py": "" for number in range(120)}
    api.pull(NAME, 250, shop.squash(250, wide(2, **many)), PURPOSE)
    assert [len(task["changed_files"]) for task in harvest(NAME).values()] == [125, 5]
    assert sum("/pulls?" in each for each in api.requests) == 3
    api.requests.clear()
    assert list(harvest(NAME, "--max-prs=1")) == ["acme__shop__250"]
    assert sum("/pulls?" in each for each in api.requests) == 1


@pytest.mark.parametrize("status", [403, 429])
def test_a_spent_rate_limit_is_waited_out_aloud(api, hosted, waits, capsys, status):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    api.fail("/pulls", status, SPENT, headers)
    assert list(harvest(NAME)) == ["acme__shop__1"]
    assert waits == [pytest.approx(3000, abs=600)]
    assert " s for GitHub's rate limit; a token in GITHUB_TOKEN raises it" in capsys.readouterr().out


@pytest.mark.parametrize("status", [403, 429])
def test_a_secondary_rate_limit_is_waited_out_as_long_as_it_asks(api, hosted, waits, capsys, status):
    api.fail("/pulls", status, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": 70})
    assert (list(harvest(NAME)), waits) == (["acme__shop__1"], [70])
    assert "waiting 70 s" in capsys.readouterr().out


def test_a_server_error_is_tried_again(api, hosted, waits):
    api.fail("/pulls", 502, b"<html>Bad gateway</html>", times=5)
    assert list(harvest(NAME)) == ["acme__shop__1"]


@pytest.mark.parametrize("body", [b"[]", b""], ids=["empty list", "no body"])
def test_an_empty_list_of_pull_requests_is_none(api, hosted, capsys, body):
    api.fail("/pulls", 200, body)
    assert harvest(NAME, status=1) == {}
    assert "acme/shop: found 0 merged, kept 0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("pattern", "status", "body", "reason"),
    [
        ("other$", 404, {"message": "Not Found"}, "cannot get acme/other from GitHub: 404 Not Found"),
        ("other$", 403, {"message": "Protected by SAML"}, "403 Protected by SAML"),
        ("other$", 200, b"", "acme/other"),
        ("other$", 200, {}, "acme/other"),
        ("other/pulls", 200, b"<html>Sign in</html>", "the pull requests of acme/other"),
        ("other/pulls", 200, {"message": "Fine"}, "the pull requests of acme/other"),
        ("other/pulls", 200, [{"merged_at": "2024-06-02T00:00:00Z"}], "the pull requests of acme/other"),
        ("other/pulls", 500, b"", "too many 500 error responses"),
    ],
)
def test_a_bad_reply_fails_only_its_repository(api, shop, hosted, waits, pattern, status, body, reason):
    api.host("acme/other", shop.folder)
    api.fail(pattern, status, body, times=6)
    assert list(harvest("acme/other", NAME, status=1)) == ["acme__shop__1"]
    gate, said = drops()["acme/other"]
    assert gate == "error"
    assert reason in said


def test_a_second_run_asks_only_for_what_failed(api, shop, hosted, waits):
    for number in (2, 3):
        api.issue(NAME, number + 20, "Totals are low", REPORT)
        api.pull(NAME, number, shop.squash(number, wide(number)), PURPOSE, f"Fixes #{number + 20}")
    api.fail("issues/22", 500, times=6)
    assert list(harvest(NAME, status=1)) == ["acme__shop__3", "acme__shop__1"]
    api.requests.clear()
    assert list(harvest(NAME)) == ["acme__shop__3", "acme__shop__2", "acme__shop__1"]
    assert [each for each in api.requests if "issues" in each] == ["/repos/acme/shop/issues/22"]
    assert sorted(path.name for path in Path("output").iterdir()) == ["dropped_prs.json", "raw_tasks.json"]


def test_a_run_with_failures_keeps_the_earlier_output(api, shop, hosted):
    api.host("acme/other", shop.folder)
    api.pull("acme/other", 1, shop.head, PURPOSE)
    harvest(NAME, "acme/other")
    earlier = Path("output/raw_tasks.json").read_text()
    api.fail("other$", 404)
    assert len(harvest(NAME, "acme/other", status=1)) == 1
    assert Path("output/raw_tasks.json.1").read_text() == earlier


def test_the_token_is_sent_and_never_shown_and_a_wrong_one_stops_the_run(api, hosted, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_TOKEN", "made-up\n")
    harvest(NAME)
    assert api.tokens == {"token made-up"}
    api.fail("", 401, {"message": "Bad credentials"})
    curate("harvest", NAME, "acme/other", status=1)
    assert api.requests[-1] == "/repos/acme/shop"
    monkeypatch.setenv("GITHUB_TOKEN", "made-up\nand more")
    curate("harvest", NAME, status=2)
    shown = "".join(capsys.readouterr())
    assert "GitHub refused the token in GITHUB_TOKEN: Bad credentials" in shown
    assert "made-up" not in shown + "".join(path.read_text() for path in Path("output").iterdir())


def test_a_renamed_repository_is_followed(api, hosted):
    api.fail("acme/old$", 301, {"message": "Moved Permanently"}, {"Location": f"{api.url}/repos/{NAME}"})
    assert list(harvest("acme/old")) == ["acme__old__1"]


def test_what_is_scored_from_a_list_of_names_is_harvested(hosted):
    Path("candidates.txt").write_text(f"# Shops\n\n{NAME}\n")
    curate("score", "--candidates=candidates.txt", "--skip-baseline")
    (repo,) = written("scored_repos")
    assert (repo["stars"], repo["scores"]["multi_file_pr_ratio"], repo["baseline_tests_pass"]) == (12, 1, None)
    assert list(harvest()) == ["acme__shop__1"]


def test_gemini_cli_s_scored_repositories_are_read(api, hosted):
    scores = dict.fromkeys(("import_density", "multi_file_pr_ratio", "ci_complexity", "language_diversity"), 0.5)
    shared = {"primary_language": "Python", "stars": 3, "scores": {**scores, "composite": 0.5}, "drop_reason": None}
    shared |= {"baseline_tests_pass": True, "scored_at": "2026-03-20T10:11:12.131415"}
    rows = [
        {"repo_url": f"{api.url}/{name}", "full_name": name, "selected": name == NAME, **shared}
        for name in (NAME, "acme/other")
    ]
    Path("theirs.json").write_text(json.dumps(rows, indent=2))
    assert list(harvest("--scored=theirs.json")) == ["acme__shop__1"]
