"""Line coverage: the cover tool finds the focal function's blocks, and the probe reports those that run."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from pytest_xrepotest.languages.go.syntax import functions, is_statement
from pytest_xrepotest.languages.kit.syntax import body_of, walk
from pytest_xrepotest.protocols import Function

#: The cover tool's `-var`.
COUNTERS = "xrepotestCounters"
_COUNTER = re.compile(rf"{COUNTERS}\.Count\[(\d+)\] = 1")
_TABLE_ROW = re.compile(r"^\s*(\d{1,9}), (\d{1,9}), 0x([0-9a-f]{1,8}), // \[(\d{1,9})\]$", re.MULTILINE)

#: A line and a column in bytes, both from 1.
Position = tuple[int, int]


@dataclass(frozen=True)
class Marks:
    """The random numbers that stand for blocks in one build. A test cannot report a block without knowing its mark."""

    blocks: tuple[int, ...]
    #: That of a block which never runs.
    hidden: int


@dataclass(frozen=True)
class Instrumented:
    #: The function, on the same lines, with a counter at the start of each block.
    function: Function
    #: The blocks of the statements that start on each line. Lines count from 0, at the function's first.
    blocks_by_line: dict[int, set[int]]
    block_count: int

    def new_marks(self) -> Marks:
        return Marks(tuple(random_number() for _ in range(self.block_count)), random_number())

    def lines(self, function: Function, marks: Marks, seen: Collection[int]) -> dict[int, bool]:
        ran = {block for block, mark in enumerate(marks.blocks) if mark in seen}
        return {function.start_line + line: not blocks.isdisjoint(ran) for line, blocks in self.blocks_by_line.items()}


def random_number() -> int:
    return 2**61 + secrets.randbits(61)


def with_probe(text: str, probe: str, marks: Marks) -> str:
    """Puts a call to the probe in place of each counter, and the hidden block before the first."""

    def call(counter: re.Match[str]) -> str:
        block = int(counter[1])
        hidden = f"if {probe}.Never {{ {probe}.Hit({len(marks.blocks)}, {marks.hidden}) }}; " if block == 0 else ""
        return f"{hidden}{probe}.Hit({block}, {marks.blocks[block]})"

    return _COUNTER.sub(call, text)


def cover_input(function: Function) -> bytes:
    """The tool only parses, so the function alone will do. Line directives would move its positions."""
    return b"package focal\n" + re.sub(rb"(?m)(^//|/\*)line ", rb"\1LINE ", function.node.text or b"") + b"\n"


def parse_blocks(output: str) -> dict[int, tuple[Position, Position]]:
    """The start and the end of each block, from the table at the end of an instrumented file."""
    table = output.rpartition(f"var {COUNTERS} = struct")[2]
    return {
        int(number): ((int(first), int(columns, 16) & 0xFFFF), (int(last), int(columns, 16) >> 16))
        for first, last, columns, number in _TABLE_ROW.findall(table)
    }


def read_instrumented(function: Function, output: bytes) -> Instrumented | None:
    blocks = parse_blocks(output.decode(errors="replace"))
    rewritten, plain = functions(output), functions(cover_input(function))
    if not (blocks and rewritten and plain):
        return None
    innermost_first = sorted(blocks, key=blocks.__getitem__, reverse=True)
    by_line: dict[int, set[int]] = {}
    for node in walk(body_of(plain[0].node)):
        if is_statement(node) or node.type == "if_statement":
            start = (node.start_point.row + 1, node.start_point.column + 1)
            block = next((each for each in innermost_first if blocks[each][0] <= start < blocks[each][1]), None)
            if block is not None:
                by_line.setdefault(node.start_point.row - 1, set()).add(block)
    return Instrumented(rewritten[0], by_line or {0: set(blocks)}, max(blocks) + 1)
