"""Text: reading it as UTF-8 or as its byte order mark says, and comparing texts."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import webencodings

from pytest_xrepotest.errors import UsageError

#: The largest record in the official retrieval files is under a hundredth of this.
MOST_CHARACTERS = 64 * 1024 * 1024
#: Bytes that could not be decoded, or the NUL that a wider encoding has in its first character.
_NOT_TEXT = re.compile("[\udc80-\udcff]|\\A.?\0", re.DOTALL)
_WRONG_ENCODING = "this is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8"


def decode(content: bytes, errors: str = "replace") -> str:
    return webencodings.decode(content, "utf-8", errors)[0]


def read_text(path: Path, what: str, *, keep_marks: bool = False) -> str:
    """`what` names the file's role in errors. Byte order marks are dropped everywhere, as joined files have several."""
    with open_text(path, what) as file:
        text = file.read(MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"{path}: the {what} has over {MOST_CHARACTERS:,} characters")
    check_text(text, path)
    return text if keep_marks else text.replace("\ufeff", "")


@contextmanager
def open_text(path: Path, what: str) -> Iterator[TextIO]:
    """For a file too large to hold. What is read from it still has its mark, and must go through `check_text`."""
    try:
        with path.open("rb") as binary:
            _, encoding = webencodings.decode(binary.peek(3)[:3], "utf-8")
            yield io.TextIOWrapper(binary, encoding.codec_info.name, "surrogateescape")
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror or error}") from error
    except UnicodeError as error:
        raise UsageError(f"{path}: {_WRONG_ENCODING}") from error


def check_text(text: str, path: Path, first_line: int = 1) -> None:
    if found := _NOT_TEXT.search(text):
        line = first_line + text.count("\n", 0, found.start())
        raise UsageError(f"{path}:{line}: {_WRONG_ENCODING}")


def shared_ends(one: bytes, other: bytes) -> tuple[int, int]:
    """How many bytes the two have in common at their start, and how many of the rest at their end."""
    sizes, view = range(1, min(len(one), len(other)) + 1), memoryview(other)
    start = bisect_left(sizes, True, key=lambda size: not one.startswith(view[:size]))
    return start, bisect_left(sizes[: len(sizes) - start], True, key=lambda size: not one.endswith(view[-size:]))


def without_numbers(text: str) -> str:
    """Without the words that hold a digit, so that two messages compare equal if only times or ids differ."""
    return " ".join(word for word in text.split() if not any(map(str.isdigit, word)))
