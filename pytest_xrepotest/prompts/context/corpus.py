"""The source files that a prompt may quote: never tests, and never vendored code."""

import hashlib
import re
from functools import cached_property

from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Files, Language, Outline
from pytest_xrepotest.store.digests import digest

#: A larger file is data.
_MOST_FILE_BYTES = 2_000_000


class Corpus:
    def __init__(self, language: Language, outline: Outline, repository: str, files: Files, subfolder: str) -> None:
        self.language = language
        self.outline = outline
        self.repository = repository
        own = (path for path in sorted(files) if path.endswith(outline.suffixes))
        quotable = (path for path in own if role_of(path, outline, subfolder) not in ("test", "vendored"))
        self._files = {path: content for path in quotable if len(content := files[path]) <= _MOST_FILE_BYTES}
        self.digest = digest(repository, {path: hashlib.sha256(each).hexdigest() for path, each in self._files.items()})

    @cached_property
    def files(self) -> dict[str, bytes]:
        """With spaces in place of inline tests, so that every position stays."""
        return {path: self._without_tests(source) for path, source in self._files.items()}

    def _without_tests(self, source: bytes) -> bytes:
        if b"test" not in source and b"Test" not in source:
            return source
        blanked = bytearray(source)
        for node in self.outline.inline_tests(self.language.parse(source)):
            blanked[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", source[node.start_byte : node.end_byte])
        return source if blanked == source else bytes(blanked)


def lines_of(source: bytes) -> list[str]:
    """As an editor counts them: a form feed ends no line."""
    return [line.rstrip() for line in source.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")]


def tidied(code: str) -> str:
    return re.sub(r"\n\s*\n(\s*\n)+", "\n\n", code.replace("\r\n", "\n")).strip("\n").rstrip()
