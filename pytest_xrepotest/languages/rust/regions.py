"""A function's line coverage, as `llvm-cov` gives it, from what `drivers/probe/counters.rs` sends."""

import hashlib
import posixpath
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO
from typing import Any

from pytest_xrepotest.languages.kit.reports import Report

#: The line and the column where a region starts, and those where it ends.
_Region = tuple[int, int, int, int]
#: The versions of LLVM's coverage mapping format that are read here, as they are stored.
_VERSIONS = (5, 6)
_ZERO, _COUNTER, _SUBTRACTION, _SUM = range(4)
_BRANCH = 4 << 3


def lines(report: Report, file: str, wanted: Collection[int]) -> dict[int, bool] | None:
    """Whether each wanted line that LLVM maps has run. None without a report, and none of them if it is unreadable."""
    if not report.has("file_lists"):
        return None
    counts: Counter[_Region] = Counter()
    try:
        stored = (each for content in set(report.strings("file_lists")) for each in _file_lists(bytes.fromhex(content)))
        lists = {
            int.from_bytes(hashlib.md5(each, usedforsecurity=False).digest()[:8], "little"): each for each in stored
        }
        for record in report.records:
            if "function" in record:
                for region, count in _regions(record, _files(lists[record["files"]]), file):
                    counts[region] += count
    except (ValueError, LookupError, TypeError, RecursionError, struct.error, zlib.error):
        return {}
    # Of the regions that lead into a line, the innermost comes last.
    ordered = sorted(counts, key=lambda region: (region[0], region[1], -region[2], -region[3]))
    found = {}
    for line in wanted:
        starting = [region for region in ordered if region[0] == line]
        around = [region for region in ordered if region[0] < line <= region[2]][-1:]
        if starting or around:
            # A count that is derived by subtraction wraps around when a panic leaves the function midway.
            found[line] = 0 < max(counts[region] % 2**64 for region in starting + around) < 2**63
    return found


def _file_lists(section: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(section):
        _, size, _, version = struct.unpack_from("<4I", section, at)
        if version not in _VERSIONS:
            raise ValueError(f"version {version} of the format")
        yield section[at + 16 : at + 16 + size]
        at += (16 + size + 7) // 8 * 8


def _files(stored: bytes) -> list[str]:
    stream = BytesIO(stored)
    count, _, compressed = (_number(stream) for _ in range(3))
    if compressed:
        stream = BytesIO(zlib.decompress(stream.read()))
    names = [stream.read(_number(stream)).decode(errors="replace") for _ in range(count)]
    # The first is the folder in which the compiler ran.
    return [posixpath.normpath(posixpath.join(names[0], name)) for name in names]


def _regions(record: Mapping[str, Any], files: list[str], file: str) -> Iterator[tuple[_Region, int]]:
    stream = BytesIO(bytes.fromhex(record["mapping"]))
    counters = [count for (count,) in struct.iter_unpack("<Q", bytes.fromhex(record["counts"]))]
    own = [files[_number(stream)] for _ in range(_number(stream))]
    expressions = [(_number(stream), _number(stream)) for _ in range(_number(stream))]
    known: dict[int, int] = {}

    def value(term: int) -> int:
        index, kind = divmod(term, 4)
        if kind == _ZERO or not counters:
            return 0
        if kind == _COUNTER:
            return int(counters[index])
        if term not in known:
            left, right = map(value, expressions[index])
            known[term] = left + right if kind == _SUM else left - right
        return known[term]

    line = 0
    for _ in range(_number(stream) if own[0] == file else 0):
        term = _number(stream)
        if term == _BRANCH:
            _number(stream), _number(stream)
        step, column, more_lines, last_column = (_number(stream) for _ in range(4))
        line += step
        if term == _ZERO or term % 4 != _ZERO:
            yield (line, column, line + more_lines, last_column), value(term)


def _number(stream: BytesIO) -> int:
    """In LEB128."""
    value = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        value, shift = value | (byte - 128) << shift, shift + 7
    return value | byte << shift
