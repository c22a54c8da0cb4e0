"""Okapi BM25 with the scores of rank-bm25, whose own scan of every document is too slow and too large."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_K1, _B = 1.5, 0.75
#: A word that most documents hold gets this share of the mean weight, in place of a negative one.
_EPSILON = 0.25


class Bm25:
    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        self._ids: dict[str, int] = {}
        words, counts, starts, lengths = array("i"), array("i"), array("i", [0]), array("i")
        for document in documents:
            counted = Counter(document)
            words.extend([self._ids.setdefault(word, len(self._ids)) for word in counted])
            counts.extend(counted.values())
            starts.append(len(words))
            lengths.append(len(document))
        # By column, it is an inverted index.
        index = csr_array((np.asarray(counts), np.asarray(words), np.asarray(starts))).tocsc()
        del words, counts
        self._starts, self._documents, self._size = index.indptr, index.indices, len(lengths)
        damping = _K1 * (1 - _B + _B * np.asarray(lengths) / np.mean(lengths))
        # In place, since these are the largest arrays of a run.
        weights = damping[index.indices]
        np.divide(index.data, np.add(weights, index.data, out=weights), out=weights)
        self._weights = np.multiply(weights, _K1 + 1, out=weights).astype(np.float32)
        holders = np.diff(index.indptr)
        idf = np.log(self._size - holders + 0.5) - np.log(holders + 0.5)
        self._idf = np.where(idf < 0, _EPSILON * idf.mean(), idf)

    def get_scores(self, query: Sequence[str]) -> NDArray[np.float32]:
        scores = np.zeros(self._size, np.float32)
        for word, times in Counter(query).items():
            if (at := self._ids.get(word)) is not None:
                own = slice(*self._starts[at : at + 2])
                np.add.at(scores, self._documents[own], self._weights[own] * np.float32(times * self._idf[at]))
        return scores
