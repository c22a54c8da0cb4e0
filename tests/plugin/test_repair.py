import json
import re

import pytest

from tests.support.cases import LANGUAGES, read_jsonl, write_jsonl
from tests.support.project import NEVER_CALLS, round_of, spec
from tests.support.shops import ANSWERS, copy_shop, crawl

pytestmark = pytest.mark.docker
PRICES = ("--xrepotest-input-price=1000", "--xrepotest-output-price=1000")


def by_round(endpoint, *replies):
    endpoint.respond = lambda request: replies[round_of(request) - 1]


@pytest.mark.exhaustive
def test_a_broken_test_is_repaired_in_round_two_in_each_language_and_a_rerun_makes_no_call(project, served, endpoint):
    for language in LANGUAGES:
        shop = copy_shop(language, project.folder / language)
        crawl(project.folder / f"suite/{language}.jsonl", shop, "--require-docstring")

    def respond(request):
        language = re.search(r"```(\w+)", request.prompt)[1]
        return f"```{language}\n{ANSWERS[language].replace('119', '119' if round_of(request) == 2 else '4711')}\n```"

    endpoint.respond = respond
    arguments = (served, "--xrepotest-tasks=suite", "--xrepotest-cache=cache", "--xrepotest-repair=3", *PRICES)
    ended = project.run(*arguments, "-n2", "--junitxml=junit.xml", bare=True)
    assert (ended.status, len(endpoint.requests)) == (0, 2 * len(LANGUAGES))
    firsts = [each.prompt for each in endpoint.requests if round_of(each) == 1]
    for second in (each.prompt for each in endpoint.requests if round_of(each) == 2):
        assert second.startswith(tuple(firsts))
        # The failure's own words, which name the right value.
        assert "119" in second.partition("The attempt fell short: 1 of 1 tests failed")[2]
    assert {case["best_round"] for case in project.junit().values()} == {"2"}
    assert re.search(r"\n1 +6 +100.0 +100.0 +0.0 .* 600 +0.6000\n2 +6 +100.0 +100.0 +100.0 .*\n3 +0 ", ended.output)
    summaries = {file: file.read_text() for file in project.folder.rglob("summary.json")}
    for summary in map(json.loads, summaries.values()):
        assert [each["test_pass_rate"] for each in summary["rounds"]] == [0, 100, 100, 100]
        assert (summary["usage"]["total_tokens"], summary["mutants_as_feedback"]) == (200, 0)

    assert (project.run(*arguments, bare=True).status, len(endpoint.requests)) == (0, 2 * len(LANGUAGES))
    assert summaries == {file: file.read_text() for file in summaries}


def test_a_worse_round_does_not_replace_a_better_one_and_both_fixtures_hold_the_best(project, served, endpoint):
    project.write_tasks(1)
    by_round(endpoint, "```ruby\nRSpec.describe(\n```", NEVER_CALLS, spec(0, expected=9), "I give up.")
    project.write(
        "test_mine.py", "def test_best(answer):\n    assert (answer.round, 'nothing' in answer.text) == (2, True)\n"
    )
    ended = project.run(served, "--xrepotest-repair=3", "test_mine.py", "--junitxml=junit.xml")
    (row,) = project.rows()
    assert ("1 failed, 1 passed" in ended.output, row["outcomes"]) == (True, ["not_invoked"])
    outcomes = [each["verdict"]["outcome"] for each in row["rounds"][0]]
    assert outcomes == ["compile_error", "not_invoked", "failed", "no_code"]
    assert "syntax error" in endpoint.requests[1].prompt
    assert "never called the function" in endpoint.requests[2].prompt
    (last,) = project.folder.rglob("prompts_responses_round4.jsonl")
    assert read_jsonl(last)[0]["response"] == "I give up."


@pytest.mark.parametrize(
    ("gates", "shown", "labelled"),
    [
        ([], None, 0),
        (["--xrepotest-min-coverage=100"], r"never ran these lines[^`]*```text\n4: 0\n```", 0),
        (["--xrepotest-min-mutation=90"], r"```diff\n[^`]*\n\+ +if false\n", 1),
    ],
)
def test_lines_and_mutants_are_shown_only_where_a_gate_asks(project, served, endpoint, gates, shown, labelled):
    source = "def self.add_0(value)\n    if value.negative?\n      0\n    else\n      value + 0\n    end\n  end"
    project.write("repos/sums/lib/sums.rb", f"module Sums\n  {source}\nend\n")
    record = {"function_name": "add_0", "file_path": "sums/lib/sums.rb", "focal_code": source, "language": "ruby"}
    write_jsonl(project.folder / "tasks.jsonl", [record])
    by_round(endpoint, spec(0), spec(0, before="expect(Sums.add_0(-1)).to eq(0)"))
    ended = project.run(served, "--xrepotest-repair=1", "--xrepotest-mutation", *gates)
    assert len(endpoint.requests) == 1 + bool(shown)
    assert shown is None or re.search(shown, endpoint.requests[1].prompt)
    assert ("```diff" in endpoint.requests[-1].prompt) == ("not blind" in ended.output) == bool(labelled)
    assert project.summary()["mutants_as_feedback"] == labelled
