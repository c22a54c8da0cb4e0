"""JSON Lines: reading them as people and their tools save them, and writing them safely."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import pydantic_core

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.depth_limit import parse_json, within_depth
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.text import MOST_CHARACTERS, check_text, decode, open_text, read_text

Record = dict[str, Any]

_MOST_ARRAY_CHARACTERS = 16 * MOST_CHARACTERS
_BLANK = " \t\r\n\ufeff\x1a\xa0"
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff\x1a]*")


def read_records(path: Path, what: str) -> Iterator[tuple[int, Record]]:
    """A user's file: each record with the number of the line where it starts. `what` names its role in errors."""
    with open_text(path, what) as file:
        for number, line in enumerate(iter(lambda: file.readline(MOST_CHARACTERS + 1), ""), 1):
            try:
                # Three times as fast as the standard library.
                record = pydantic_core.from_json(line, cache_strings="keys")
            except (ValueError, TypeError):
                record = None
            if isinstance(record, dict) and len(line) <= MOST_CHARACTERS:
                yield number, record
            else:
                yield from _records_from(line, file, number, path)


def json_lines(output: bytes | Iterable[bytes] | None) -> Iterator[Any]:
    """A program's output, without the lines that are not JSON, such as one that a crash or a full disk cut short."""
    for line in filter(None, output.split(b"\n") if isinstance(output, bytes) else output or ()):
        with suppress(ValueError, RecursionError):
            yield json.loads(decode(line))


def read_intact(path: Path) -> Iterator[Record]:
    """The records that are whole in one of our own files."""
    with path.open("rb") as file:
        yield from (each for each in json_lines(file) if isinstance(each, dict))


def read_document(path: Path, what: str) -> Record:
    """A file that holds one JSON object."""
    try:
        document = parse_json(read_text(path, what, keep_marks=True).strip(_BLANK))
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


def _records_from(line: str, rest: TextIO, number: int, path: Path) -> Iterator[tuple[int, Record]]:
    """From a line that is not one object. If it opens an array or an indented object, the rest of the file too."""
    bare = line.strip(_BLANK)
    if bare.startswith("[") or bare == "{":
        yield from _spread_records(line + rest.read(_MOST_ARRAY_CHARACTERS), number, path)
        if rest.read(1):
            raise UsageError(f"{path}: a JSON array this large must be split into one record a line")
    elif len(line) > MOST_CHARACTERS:
        raise UsageError(f"{path}:{number}: the record has over {MOST_CHARACTERS:,} characters")
    else:
        yield from _spread_records(bare, number, path)


def _spread_records(text: str, number: int, path: Path) -> Iterator[tuple[int, Record]]:
    """Records one after another, on any number of lines, inside an array or not."""
    check_text(text, path, number)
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
            record, position = within_depth(lambda: list(decoder.raw_decode(text, start)))  # noqa: B023 (called at once)
        except json.JSONDecodeError as error:
            place = f"{path}:{first_line + error.lineno - 1}"
            raise UsageError(f"{place}: not valid JSON at column {error.colno}: {error.msg}") from error
        except ValueError as error:
            raise UsageError(f"{path}:{number}: not valid JSON: {error}") from error
        if not isinstance(record, dict):
            raise UsageError(f"{path}:{number}: expected a JSON object, found {json.dumps(record)[:40]}")
        yield number, record
        number += text.count("\n", start, position)
