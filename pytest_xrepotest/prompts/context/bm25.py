"""rank-bm25's Okapi scores from an inverted index. Its own scan of every document is too slow and too large."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

_CHUNK = 1 << 20


class Bm25(BM25Okapi):  # type: ignore[misc]
    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        self._ids: dict[str, int] = {}
        super().__init__(documents)

    def _initialize(self, corpus: Iterable[Sequence[str]]) -> dict[str, int]:
        """Return how many documents hold each word, from which the base class takes its weight."""
        words, counts, ends, lengths = array("i"), array("i"), array("q"), array("q")
        ids = self._ids
        for document in corpus:
            counted = Counter(document)
            words.extend([ids.setdefault(word, len(ids)) for word in counted])
            counts.extend(counted.values())
            ends.append(len(words))
            lengths.append(len(document))
        self.corpus_size, self.avgdl = len(lengths), sum(lengths) / len(lengths)
        return dict(zip(ids, self._invert(*map(np.asarray, (words, counts, ends, lengths))), strict=True))

    def get_scores(self, query: Sequence[str]) -> NDArray[np.float32]:
        scores = np.zeros(self.corpus_size, np.float32)
        for word, times in Counter(query).items():
            if word in self._ids:
                own = slice(*self._starts[self._ids[word] : self._ids[word] + 2])
                np.add.at(scores, self._documents[own], self._weights[own] * np.float32(times * self.idf[word]))
        return scores

    def _invert(self, *columns: NDArray[np.int64]) -> list[int]:
        """A counting sort by word, a chunk at a time, so that no third copy of the pairs is ever held."""
        words, counts, ends, lengths = columns
        chunks = [slice(start, start + _CHUNK) for start in range(0, len(words), _CHUNK)]
        held = sum((np.bincount(words[chunk], minlength=len(self._ids)) for chunk in chunks), np.zeros(1, np.int64))
        self._starts = np.concatenate([[0], np.cumsum(held)])
        self._documents, self._weights = np.empty(len(words), np.int32), np.empty(len(words), np.float32)
        free, damping = self._starts[:-1].copy(), self.k1 * (1 - self.b + self.b * lengths / self.avgdl)
        for chunk in chunks:
            order = np.argsort(words[chunk], kind="stable")
            word, count = words[chunk][order], counts[chunk][order]
            document = np.searchsorted(ends, order + chunk.start, side="right")
            slots = free[word] + np.arange(len(word)) - np.searchsorted(word, word)
            self._documents[slots], self._weights[slots] = document, count * (self.k1 + 1) / (count + damping[document])
            free += np.bincount(word, minlength=len(free))
        return [int(each) for each in held]
