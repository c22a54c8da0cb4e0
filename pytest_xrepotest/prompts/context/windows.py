"""A repository cut into overlapping windows of lines, as XRepoTest cuts it."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from pytest_xrepotest.prompts.context.corpus import Corpus, lines_of, tidied
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.store.jsonl import Record

#: A window's size over the distance to the next.
_SLICES = 10
#: A file, the line at the window's centre, its first line from 0, and the line after its last.
_Place = tuple[str, int, int, int]


class Windows:
    """Only places are kept, since the texts together are ten times the repository."""

    def __init__(self, corpus: Corpus, size: int) -> None:
        self._corpus = corpus
        self._size = size
        self._lines = lru_cache(maxsize=256)(lambda path: lines_of(corpus.files[path]))
        by_text: dict[bytes, list[_Place]] = {}
        for path in corpus.files:
            count = len(self._lines(path))
            for centre in range(0, count, max(1, size // _SLICES)):
                place = (path, centre, max(0, centre - size // 2), min(count, centre + size - size // 2))
                if text := self._text(place).strip():
                    by_text.setdefault(hashlib.blake2b(text.encode(), digest_size=12).digest(), []).append(place)
        self._places = list(by_text.values())

    def __len__(self) -> int:
        return len(self._places)

    def texts(self) -> Iterator[str]:
        return (self._text(places[0]) for places in self._places)

    def by_file(self) -> Iterator[list[str]]:
        """The same texts in the same order, a list for each file."""
        for _, group in groupby((places[0] for places in self._places), key=lambda place: place[0]):
            yield list(map(self._text, group))

    def best(self, scores: NDArray[np.float32], focal: Focal, count: int, score_key: str) -> list[Record]:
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
