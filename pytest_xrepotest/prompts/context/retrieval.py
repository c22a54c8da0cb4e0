"""Finds the windows of a repository that resemble a function. Each index is built once, on first use."""

from functools import cached_property

import numpy as np
from tqdm import tqdm

from pytest_xrepotest.prompts.context.bm25 import Bm25
from pytest_xrepotest.prompts.context.corpus import Corpus
from pytest_xrepotest.prompts.context.embedding import Embedder, Vectors
from pytest_xrepotest.prompts.context.windows import Windows
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.store.jsonl import Record


class Retriever:
    def __init__(self, corpus: Corpus, window_size: int, embedder: Embedder, progress: Progress) -> None:
        self._repository = corpus.repository
        self._windows = Windows(corpus, window_size)
        self._embedder = embedder
        self._progress = progress
        self._vectors: Vectors | None = None

    def by_words(self, focal: Focal, count: int) -> list[Record]:
        """Words are what white space parts, as in the published records."""
        if not self._windows:
            return []
        return self._windows.best(self._bm25.get_scores(focal.function.text.split()), focal, count, "bm25_score")

    def by_meaning(self, focal: Focal, count: int) -> list[Record]:
        if not self._windows:
            return []
        query = self._embedder.embed([focal.function.text])[0]
        if self._vectors is None:
            self._vectors = self._embed_windows(len(query))
        return self._windows.best(self._vectors @ query, focal, count, "unixcoder_score")

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(text.split() for text in self._windows.texts())

    def _embed_windows(self, width: int) -> Vectors:
        self._progress(f"embedding {len(self._windows):,} windows of {self._repository}")
        vectors = (vector for texts in self._windows.by_file() for vector in self._embedder.embed(texts))
        with tqdm(vectors, total=len(self._windows), unit="window", disable=None, leave=False) as shown:
            return np.fromiter(shown, np.dtype((np.float32, width)), len(self._windows))
