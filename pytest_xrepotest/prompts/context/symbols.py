"""An index of a repository's definitions. It goes by names and places, without knowing any value's type."""

import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from pytest_xrepotest.prompts.context.corpus import Corpus
from pytest_xrepotest.prompts.context.definitions import Definition, SourceFile, Use

_SELF = ("self", "cls", "Self", "this", "static")
#: A name with more equally likely definitions is left unresolved, unless they are overloads in one file.
_MOST_CANDIDATES = 4


class Symbols:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        # Trees take twenty times the memory of their source.
        self.file = lru_cache(maxsize=64)(lambda path: self.parse(path, corpus.files[path]))

    def parse(self, path: str, source: bytes) -> SourceFile:
        return SourceFile(self.corpus.language, self.corpus.outline, path, source)

    def resolve(self, use: Use, file: SourceFile, owner: str) -> list[Definition]:
        """What a name most likely means in a file, inside the type `owner`."""
        if use.is_local:
            return []
        name = use.name if use.qualifier else file.aliases.get(use.name, use.name)
        fits = ((self._fit(each, use, file, owner), each) for each in self._by_name.get(name, ()))
        ranked = [((fit, *_distance(each, file)), each) for fit, each in fits if fit is not None]
        best = min((rank for rank, _ in ranked), default=None)
        found = [each for rank, each in ranked if rank == best]
        is_clear = len(found) <= _MOST_CANDIDATES or len({each.path for each in found}) == 1
        return found[:_MOST_CANDIDATES] if is_clear else []

    def constructors(self, kind: Definition) -> list[Definition]:
        named = (each for name in self.corpus.outline.constructors for each in self._by_name.get(name, ()))
        return [each for each in named if each.owner == kind.name and each.path == kind.path]

    def rows_using(self, name: str, near: str) -> Iterator[tuple[str, int]]:
        """Paths and lines, those in the folder of the file `near` first."""
        files, wanted, folder = self.corpus.files, name.encode(), posixpath.dirname(near)
        for path in sorted(files, key=lambda path: (path != near, posixpath.dirname(path) != folder)):
            if wanted in files[path]:
                yield from ((path, row) for row in self.file(path).rows_using(name))

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        index: dict[str, list[Definition]] = {}
        for path in self.corpus.files:
            for definition in self.file(path).definitions:
                index.setdefault(definition.name, []).append(definition)
        return index

    def _fit(self, candidate: Definition, use: Use, file: SourceFile, owner: str) -> int | None:
        """The lower the likelier. None where the name cannot mean it."""
        is_method = candidate.kind == "function" and bool(candidate.owner)
        is_sibling = bool(owner) and candidate.owner == owner
        if use.qualifier is None:
            if is_method and not self.corpus.outline.implicit_self:
                return None
            return 0 if is_sibling else 1 + is_method
        if candidate.owner == use.qualifier != "" or (is_sibling and use.qualifier in _SELF):
            return 0
        if not candidate.owner:
            path = PurePosixPath(self.corpus.repository, candidate.path)
            in_module = use.qualifier in ("crate", "super", path.stem, *path.parent.parts)
            return 1 if in_module or candidate.kind == "type" else None
        # Another type's name, as in `Vec::new`, rules the repository's methods out.
        names_another = use.qualifier[:1].isupper() and use.qualifier not in _SELF and is_method
        return None if names_another or candidate.owner not in file.words else 2 + (not is_sibling)


def _distance(candidate: Definition, file: SourceFile) -> tuple[bool, ...]:
    path = PurePosixPath(candidate.path)
    is_named_after_it = path.stem.replace("_", "").lower() == candidate.name.lower()
    return (
        not (candidate.kind == "type" and is_named_after_it),
        candidate.path != file.path,
        path.parent != PurePosixPath(file.path).parent,
        path.stem not in file.words,
    )
