"""Prompt modes on the published enriched records."""

import re

import pytest

from pytest_xrepotest import Prompt, Task, UsageError, build_prompt
from pytest_xrepotest.prompts.budget import tokens_in, trimmed
from tests.support import official
from tests.support.cases import read_jsonl

RECORD = official.base_records("ruby")[0]


def prompts_in(project, folder):
    return [row["prompt"] for row in read_jsonl(project.folder / "data/responses/ruby" / folder / "prompts.jsonl")]


@pytest.mark.parametrize(("mode", "retriever", "size"), [("rag_bm25", "bm25", 30), ("rag_dense", "unixcoder", 70)])
def test_the_context_size_chooses_the_window_and_top_k_the_count(project, xrepotest, mode, retriever, size):
    xrepotest(f"prompts --lang ruby --split ruby --mode {mode} --context_size {size} --top_k 3")
    for task_id, prompt in enumerate(prompts_in(project, f"{mode}_ws{size}_k3")):
        # Window 1 comes from a test of the repository's own.
        expected = [f"{retriever} window {rank} of {size} lines for task {task_id}" for rank in (0, 2, 3)]
        assert re.findall(r"\w+ window .*", prompt) == expected


def test_without_options_all_windows_of_fifty_lines_are_shown(project, xrepotest):
    xrepotest("prompts --lang ruby --mode rag_bm25")
    assert prompts_in(project, "rag_bm25")[0].count("of 50 lines") == 19


def test_lsp_context_shows_each_snippet_once_and_is_standard_without_data(project, xrepotest):
    xrepotest("prompts --lang ruby --mode lsp_context")
    xrepotest("prompts --lang ruby")
    enriched, standard = prompts_in(project, "lsp_context"), prompts_in(project, "standard")
    context = enriched[0].removesuffix(standard[0])
    assert re.findall(r"(?s)```ruby\n(.*?)\n```", context) == ["type Euros", "definition of cents", "a use of cents"]
    assert enriched[1:] == standard[1:]


@pytest.mark.parametrize(
    "line", ["prompts --lang go --top_k 3", "run --lang go --model empty --mode rag_bm25 --top_k 3"]
)
def test_retrieval_options_are_refused_where_the_original_refuses_them(xrepotest, line):
    assert re.search("top.k", xrepotest(line, status=2))


def test_a_mode_from_an_installed_plugin_works_in_the_command(project, xrepotest, pytestconfig):
    project.write("site/edges.py", (pytestconfig.rootpath / "conftest.py").read_text())
    project.write("site/edges-1.dist-info/METADATA", "Name: edges\nVersion: 1\n")
    project.write("site/edges-1.dist-info/entry_points.txt", "[pytest11]\nedges = edges\n")
    project.environment["PYTHONPATH"] = str(project.folder / "site")
    xrepotest("prompts --lang ruby --mode edge_cases")
    assert "list the edge cases of total" in prompts_in(project, "edge_cases")[0]


@pytest.mark.parametrize("mode", ["file_context", "lsp_context", "rag_bm25"])
@pytest.mark.parametrize("spare", [-100, 0, 45, 70, 10_000])
def test_a_budget_trims_context_and_never_the_function(mode, spare):
    task = Task(**official.with_windows(official.with_lsp(RECORD), 50, "bm25"))
    standard, whole = build_prompt(task), build_prompt(task, mode)
    budget = tokens_in(standard) + spare
    fitted = build_prompt(task, mode, prompt_budget=budget)
    assert fitted.user.endswith(standard.user)
    assert fitted.user.count("```") % 2 == 0
    assert fitted == standard if spare <= 0 else tokens_in(fitted) <= budget
    assert (fitted == whole) == (tokens_in(whole) <= budget)
    assert spare < 70 or fitted != standard


def test_a_plugins_context_is_trimmed_too():
    standard = Prompt(system="", user="the task")
    long = Prompt(system="", user="```\n" + "context\n" * 100 + "```\n\nthe task, carefully")
    assert trimmed(long, standard, 15).user == "```\ncontext\ncontext\n```\n\nthe task, carefully"


@pytest.mark.parametrize("mode", ["lsp_context", "rag_dense"])
def test_a_task_without_the_data_is_refused_rather_than_asked_plainly(mode):
    with pytest.raises(UsageError, match=f"the mode {mode} needs"):
        build_prompt(Task(**RECORD), mode)
