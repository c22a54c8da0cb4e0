"""Cuts a repository into overlapping windows of lines, as XRepoTest does, and finds those that resemble a function."""

import hashlib
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from pytest_xrepotest.prompts.context.bm25 import Bm25
from pytest_xrepotest.prompts.context.corpus import Corpus, lines_of, tidied
from pytest_xrepotest.prompts.context.embedding import Embedder, Vectors
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.store.jsonl import Record

#: A window's size over the distance to the next.
_SLICES = 10
#: A file, the line at the window's centre, its first line from 0, and the line after its last.
_Place = tuple[str, int, int, int]


class Retriever:
    """Each index is built on first use. Only places are kept, since the texts together are ten times the repository."""

    def __init__(self, corpus: Corpus, size: int, embedder: Embedder, progress: Progress) -> None:
        self._corpus = corpus
        self._size = size
        self._embedder = embedder
        self._progress = progress
        self._vectors: Vectors | None = None
        self._lines = lru_cache(maxsize=256)(lambda path: lines_of(corpus.files[path]))
        by_text: dict[bytes, list[_Place]] = {}
        for path in corpus.files:
            count = len(self._lines(path))
            for centre in range(0, count, max(1, size // _SLICES)):
                place = (path, centre, max(0, centre - size // 2), min(count, centre + size - size // 2))
                if text := self._text(place).strip():
                    by_text.setdefault(hashlib.blake2b(text.encode(), digest_size=12).digest(), []).append(place)
        self._places = list(by_text.values())

    def by_words(self, focal: Focal, count: int) -> list[Record]:
        """Words are what white space parts, as in the published records."""
        if not self._places:
            return []
        return self._best(self._bm25.get_scores(focal.function.text.split()), focal, count, "bm25_score")

    def by_meaning(self, focal: Focal, count: int) -> list[Record]:
        if not self._places:
            return []
        query = self._embedder.embed([focal.function.text])[0]
        if self._vectors is None:
            self._vectors = self._embed_windows(len(query))
        return self._best(self._vectors @ query, focal, count, "unixcoder_score")

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self._text(places[0]).split() for places in self._places)

    def _embed_windows(self, width: int) -> Vectors:
        self._progress(f"embedding {len(self._places):,} windows of {self._corpus.repository}")
        by_file = groupby((places[0] for places in self._places), key=lambda place: place[0])
        vectors = (vector for _, places in by_file for vector in self._embedder.embed(list(map(self._text, places))))
        with tqdm(vectors, total=len(self._places), unit="window", disable=None, leave=False) as shown:
            return np.fromiter(shown, np.dtype((np.float32, width)), len(self._places))

    def _best(self, scores: NDArray[np.float32], focal: Focal, count: int, score_key: str) -> list[Record]:
        """None of them holds a part of the focal function, or a copy of it."""
        first, last = focal.function.start_line - 1, focal.function.end_line
        itself, found = "".join(focal.function.text.split()), []
        for index in _descending(scores, 8 * count):
            places = self._places[index]
            if any(path == focal.path and start < last and first < end for path, _, start, end in places):
                continue
            if itself not in "".join((text := self._text(places[0])).split()):
                metadata = [self._metadata(place) for place in places[:count]]
                found.append({"context": tidied(text), "metadata": metadata, score_key: round(float(scores[index]), 4)})
            if len(found) == count:
                break
        return found

    def _text(self, place: _Place) -> str:
        return "\n".join(self._lines(place[0])[place[2] : place[3]])

    def _metadata(self, place: _Place) -> Record:
        repository = self._corpus.repository
        return {
            "fpath_tuple": [repository, *place[0].split("/")],
            "repo": repository,
            "type": "repo_context",
            **dict(zip(("line_no", "start_line_no", "end_line_no"), place[1:], strict=True)),
            "window_size": self._size,
            "slice_size": _SLICES,
        }


def _descending(scores: NDArray[np.float32], likely: int) -> Iterator[int]:
    """Equal scores keep their order. All beyond the `likely` best are sorted only if they are asked for."""
    bar = np.partition(scores, -likely)[-likely] if len(scores) > likely else -np.inf
    for part in (scores >= bar, scores < bar):
        indexes = np.flatnonzero(part)
        yield from indexes[np.argsort(-scores[indexes], kind="stable")].tolist()
