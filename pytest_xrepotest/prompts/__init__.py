"""Prompts and the built-in prompt modes."""

from collections.abc import Mapping
from functools import partial

from pytest_xrepotest.prompts import modes
from pytest_xrepotest.protocols import PromptMode
from pytest_xrepotest.settings import Prompting


def pytest_xrepotest_prompt_modes(prompting: Prompting) -> Mapping[str, PromptMode]:
    return {
        "standard": modes.standard,
        "file_context": partial(modes.file_context, prompting),
        "lsp_context": partial(modes.lsp_context, prompting),
        "rag_bm25": partial(modes.retrieved, prompting, "rag_bm25", "retrieved_contexts_bm25"),
        "rag_dense": partial(modes.retrieved, prompting, "rag_dense", "retrieved_contexts_unixcoder"),
        "sliced": partial(modes.sliced, prompting),
    }
