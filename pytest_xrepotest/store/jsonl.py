"""JSON Lines: reading them as people and their tools save them, and writing them safely."""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

import pydantic_core

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.nesting import parse_json, parsed

Record = dict[str, Any]

#: The largest record in the official retrieval files is under a hundredth of this.
MOST_RECORD_CHARACTERS = 64 * 1024 * 1024
_MOST_ARRAY_CHARACTERS = 16 * MOST_RECORD_CHARACTERS
_BUFFER_BYTES = 1024 * 1024
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff\x1a]*")


def read_records(path: Path, what: str) -> Iterator[tuple[int, Record]]:
    """Each record with the number of the line where it starts. `what` names the file's role in errors."""
    with _open(path, what) as binary:
        lines_read = yield from _plain_records(binary)
        with _as_text(binary, from_start=not lines_read) as file:
            yield from _records(file, path, lines_read + 1)


def read_text(path: Path, what: str) -> str:
    with _open(path, what) as binary, _as_text(binary, from_start=True) as file:
        text = file.read(MOST_RECORD_CHARACTERS + 1)
    if len(text) > MOST_RECORD_CHARACTERS:
        raise UsageError(f"{path}: the {what} has over {MOST_RECORD_CHARACTERS:,} characters")
    return text


def read_document(path: Path, what: str) -> Record:
    """A file that holds one JSON object."""
    try:
        document = parse_json(read_text(path, what).strip(" \t\r\n\ufeff\x1a"))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise UsageError(f"{path}: the {what} must be a JSON object")
    return document


def encode(record: Mapping[str, Any]) -> bytes:
    """In ASCII, so that no character inside can pass for the end of a line."""
    return json.dumps(record).encode() + b"\n"


def write_records(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    write_atomically(path, map(encode, records), durable=True)


@contextmanager
def _open(path: Path, what: str) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb", _BUFFER_BYTES) as binary:
            yield cast(io.BufferedReader, binary)
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror or error}") from error
    except UnicodeError as error:
        raise UsageError(f"{path}:{_first_undecodable_line(path)}: this is not UTF-8 or UTF-16 text") from error


def _plain_records(binary: io.BufferedReader) -> Generator[tuple[int, Record], None, int]:
    """The usual case, at three times the speed. Stop before the first line that is not one object in UTF-8."""
    lines_read = 0
    while binary.seekable() and (line := binary.readline(MOST_RECORD_CHARACTERS)):
        try:
            record = pydantic_core.from_json(line, cache_strings="keys")
        except ValueError:
            record = None
        if not isinstance(record, dict) or not line.endswith(b"\n"):
            binary.seek(-len(line), io.SEEK_CUR)
            break
        lines_read += 1
        yield lines_read, record
    return lines_read


def _as_text(binary: io.BufferedReader, *, from_start: bool) -> TextIO:
    return io.TextIOWrapper(binary, encoding=_encoding(binary.peek(4)[:4]) if from_start else "utf-8")


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # JSON starts with an ASCII character, whose other half gives UTF-16 away.
    if b"\0" in start[:2]:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def _records(file: TextIO, path: Path, first_line: int) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(iter(lambda: file.readline(MOST_RECORD_CHARACTERS + 1), ""), first_line):
        bare = line.strip(" \t\r\n\ufeff\x1a\xa0")
        if bare.startswith("[") or bare == "{":
            yield from _spread_records(line + file.read(_MOST_ARRAY_CHARACTERS), number, path)
            if file.read(1):
                raise UsageError(f"{path}: a JSON array this large must be split into one record a line")
        elif len(line) > MOST_RECORD_CHARACTERS:
            raise UsageError(f"{path}:{number}: the record has over {MOST_RECORD_CHARACTERS:,} characters")
        elif bare:
            yield from _spread_records(bare, number, path)


def _spread_records(text: str, number: int, path: Path) -> Iterator[tuple[int, Record]]:
    """Records one after another, on any number of lines, inside an array or not."""
    decoder = json.JSONDecoder()
    first_line, position, in_array = number, 0, False
    while True:
        gap = _BETWEEN_RECORDS.match(text, position)
        start = gap.end() if gap else position
        number += text.count("\n", position, start)
        if start == len(text):
            if in_array:
                raise UsageError(f"{path}:{number}: the JSON array is never closed; is the file cut short?")
            return
        if text[start] == ("]" if in_array else "["):
            position, in_array = start + 1, not in_array
            continue
        try:
            record, position = parsed(lambda: list(decoder.raw_decode(text, start)))  # noqa: B023 (called at once)
        except json.JSONDecodeError as error:
            place = f"{path}:{first_line + error.lineno - 1}"
            raise UsageError(f"{place}: not valid JSON at column {error.colno}: {error.msg}") from error
        except ValueError as error:
            raise UsageError(f"{path}:{number}: not valid JSON: {error}") from error
        if not isinstance(record, dict):
            raise UsageError(f"{path}:{number}: expected a JSON object, found {json.dumps(record)[:40]}")
        yield number, record
        number += text.count("\n", start, position)


def _first_undecodable_line(path: Path) -> int:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                line.decode()
            except UnicodeError:
                return number
    return 1
