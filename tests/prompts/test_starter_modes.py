"""Every mode on every starter task."""

import re

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.cli import main
from tests.support.cases import LANGUAGES, read_jsonl
from tests.support.embeddings import serve_embeddings

pytestmark = [pytest.mark.docker, pytest.mark.slow]
MODES = ("file_context", "lsp_context", "rag_bm25", "rag_dense", "sliced")
#: A function, and a piece of a definition that it uses directly.
USES = {
    "go": ("humanateBytes", "func logn("),
    "julia": ("_mean", "_mean_promote(x::T"),
    "php": ("usort", "function normalize("),
    "python": ("parameterize", "def transliterate("),
    "ruby": ("old_diff", "def encode("),
    "rust": ("generic_jaro_winkler", "pub fn generic_jaro<"),
}


def lines(text):
    return {"".join(line.split()) for line in text.split("\n")} - {""}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia", "python", "ruby")
def test_each_prompt_holds_its_context_and_no_reference_answer(tmp_path, endpoint, language):
    embedder = [f"--{name}={value}" for name, value in serve_embeddings(endpoint).items()]
    prompts = {}
    for mode in ("standard", *MODES):
        options = [f"--lang={language}", f"--mode={mode}", f"--output-dir={tmp_path / mode}", *embedder]
        assert main(["prompts", "--tasks=starter", "--cache=off", *options]) == 0
        prompts[mode] = {row["task_id"]: row["prompt"] for row in read_jsonl(tmp_path / mode / "prompts.jsonl")}
    tasks, with_context = load_tasks(lang=language), dict.fromkeys(MODES, 0)
    for task in tasks:
        files = (file for file in task.repository_folder.rglob(f"*.{task.file_path.rpartition('.')[2]}"))
        in_repository = lines("\n".join(file.read_text(errors="replace") for file in files))
        whole, standard = "\n".join(in_repository), prompts["standard"][task.task_id]
        only_in_answer = {line for line in lines(task.reference_answer) - in_repository if len(line) > 20}
        assert lines(task.focal_code) <= lines(standard)
        assert only_in_answer
        for mode in MODES:
            prompt = prompts[mode][task.task_id]
            quoted = [each for _, each in re.findall(r"(?ms)^(```+)\w+\n(.*?)\n\1$", prompt.removesuffix(standard))]
            assert prompt.endswith(standard)
            assert not only_in_answer & lines(prompt)
            # A definition is quoted without the comment that follows it on its line.
            assert all(any(line in whole for line in lines(each)) for each in quoted)
            assert any("".join(task.focal_code.split()) in "".join(each.split()) for each in quoted) == (
                mode == "file_context"
            )
            with_context[mode] += bool(quoted)
    assert [with_context[mode] for mode in ("file_context", "rag_bm25", "rag_dense")] == [len(tasks)] * 3
    assert min(with_context["lsp_context"], with_context["sliced"]) >= len(tasks) / 2
    name, piece = USES[language]
    user = next(task.task_id for task in tasks if task.function_name == name)
    assert piece in prompts["lsp_context"][user] and piece in prompts["sliced"][user]
