"""Takes the diff out of a model's reply, and applies it. Only its headers are ever read with lenience."""

import re
from collections.abc import Iterator

from pytest_xrepotest.benchmarks.reasoning import without_reasoning
from pytest_xrepotest.errors import NotApplied
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store.diffs import apply_diff

_START = re.compile(r"^([ \t]*)(?:diff --git |--- \S.*\n\1\+\+\+ \S)", re.MULTILINE)
_DIFF_LINE = re.compile(
    r"[ +\\-]|@@|\r?$|(diff|index|(old|new|new file|deleted file) mode|(rename|copy) (from|to)|(dis)?similarity) "
)
_FILE_HEADER = re.compile(r"^(?=--- .*\n\+\+\+ .*\n@@)", re.MULTILINE)
_LINE = re.compile(r"^.*", re.MULTILINE)
_FENCE = re.compile(r"^(```|~~~)", re.MULTILINE)


def extract_diff(reply: str) -> str | None:
    """Find the diff by its lines and not by its fences, since a diff's context can hold a fence of its own."""
    text = reply.removeprefix("\ufeff")
    if "\n" not in text.replace("\r\n", ""):
        text = text.replace("\r\n", "\n")
    # A bare diff can hold anything, such as binary data or a tag that closes reasoning, so it is taken whole.
    if text.startswith("diff --git ") and not _FENCE.search(text):
        return text
    return "".join(dict.fromkeys(_diffs_in(without_reasoning(text)))) or None


def applied(tree: Files, diff: str) -> dict[str, bytes]:
    """Models miscount lines, so a hunk's numbers only say where to start looking. Raise `NotApplied`."""
    prefixed = re.search(r'^(diff --git "?a/|--- "?a/|\+\+\+ "?b/)', diff, re.MULTILINE)
    paths = () if prefixed else ("-p0",)
    # While it counts, git takes the next file's header for a removed line, unless a `diff` line comes first.
    parted = diff if re.search("^diff --git ", diff, re.MULTILINE) else _FILE_HEADER.sub("diff -u\n", diff)
    recounted = (parted, "--recount", *paths)
    # Counting comes first: with too low a count, git would silently drop a hunk's last lines.
    attempts = (recounted, (diff, *paths), (*recounted, "--unidiff-zero"), (*recounted, "--ignore-whitespace"))
    reasons = []
    for attempt in attempts:
        try:
            return apply_diff(tree, *attempt)
        except NotApplied as error:
            reasons.append(error)
    raise reasons[0]


def _diffs_in(text: str) -> Iterator[str]:
    position = 0
    while start := _START.search(text, position):
        is_fenced = _FENCE.match(text[position : start.start()].rstrip().rpartition("\n")[2].lstrip())
        margin, position = start[1], start.start()
        lines: list[str] = []
        for found in _LINE.finditer(text, position):
            raw = found[0]
            line = raw.removeprefix(margin) if raw.startswith(margin) or raw.strip() else ""
            # Without a fence, a list in the prose below would pass for more lines.
            is_prose = not is_fenced and lines[-1:] == [""] and not line.startswith(("diff ", "--- ", "@@"))
            if not _DIFF_LINE.match(line) or (is_prose and re.match(r"- \w", line)):
                break
            lines.append(line)
            position += len(raw) + 1
        position = max(position, start.end())
        yield "\n".join(lines).rstrip("\n") + "\n"
