"""Versions that behave as the real ones do, and have another text. Only a test of behaviour gives the same results."""

import re

from pytest_xrepotest.benchmarks.fences import rows_in_literals
from pytest_xrepotest.benchmarks.reproduce.lines import changed_functions, hunks, without_comments
from pytest_xrepotest.benchmarks.reproduce.versions import Pair, Versions
from pytest_xrepotest.mutation.disguises import Disguises
from pytest_xrepotest.protocols import Files, Focal, Language
from pytest_xrepotest.store.trees import changed, changes_between

_PROSE = re.compile(r"\.(md|markdown|rst|adoc|rdoc)$|(^|/)(CHANGE[SL]\w*|HISTORY|NEWS|README)(\.txt)?$", re.IGNORECASE)
_COMMENT_MARKS = (b"//", b"#")
_MOST_REWRITTEN = 10


def before_in_disguise(pair: Pair, versions: Versions, *, rewritten: bool) -> Files:
    """The bug, with the fix's lines as comments and the fix's prose. Rewrites change its tokens and its bytecode."""
    language, sources = versions.language, {}
    for path in _in_both(pair, versions):
        source = _rewritten(language, path, pair.before[path], pair.after[path]) if rewritten else pair.before[path]
        sources[path] = _with_comments(language, source, pair.before[path], pair.after[path])
    return changed(pair.before, {**_prose(pair.before, pair.after), **sources})


def after_in_disguise(pair: Pair, versions: Versions) -> tuple[Files, Files]:
    """The fix with the buggy lines as comments, and the buggy texts that its files show a test."""
    language, paths = versions.language, _in_both(pair, versions)
    sources = {path: _with_comments(language, pair.after[path], pair.after[path], pair.before[path]) for path in paths}
    tree = changed(pair.after, {**_prose(pair.after, pair.before), **sources})
    return tree, {path: pair.before[path] for path in paths}


def _in_both(pair: Pair, versions: Versions) -> list[str]:
    return [path for path in versions.sources if path in pair.before and path in pair.after]


def _prose(own: Files, other: Files) -> dict[str, bytes | None]:
    return {path: text for path, text in changes_between(own, other).items() if _PROSE.search(path)}


def _rewritten(language: Language, path: str, source: bytes, other: bytes) -> bytes:
    """From the last function to the first, so that each still starts where it did."""
    for start in [each.node.start_byte for each in changed_functions(language, source, other)][:_MOST_REWRITTEN][::-1]:
        if function := language.function_at(source, start):
            source = Disguises(language, Focal(path, source, function)).fullest().source
    return source


def _with_comments(language: Language, source: bytes, own: bytes, other: bytes) -> bytes:
    """`source` has the rows of `own`. Each place where `other` differs gets the other's lines."""
    root, lines, others = language.parse(source), source.split(b"\n"), other.split(b"\n")
    closed = rows_in_literals(root) | {row + 1 for row, line in enumerate(lines) if line.rstrip().endswith(b"\\")}
    added: dict[int, list[bytes]] = {}
    for hunk in hunks(own, other):
        # The first line may have to stay the first.
        open_rows = (row for row in range(min(hunk.old.start, len(lines) - 1), 0, -1) if row not in closed)
        added.setdefault(next(open_rows, len(lines) - 1), []).extend([others[row] for row in hunk.new] or [b""])
    for mark in _COMMENT_MARKS:
        rows = ([*(b"%s %s" % (mark, each) for each in added.get(row, ())), line] for row, line in enumerate(lines))
        commented = b"\n".join(line for group in rows for line in group)
        parsed = language.parse(commented)
        if parsed.has_error <= root.has_error and without_comments(parsed).split() == without_comments(root).split():
            return type(own)(commented)
    return type(own)(source)
