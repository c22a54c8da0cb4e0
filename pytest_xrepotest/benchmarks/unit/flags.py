"""Flags a passing test that shows less than its outcome suggests."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import body_of, is_comment, text
from pytest_xrepotest.protocols import Evidence, Focal, Language
from pytest_xrepotest.records import Fate, Flag, MutationResult

#: The one obvious way to write a shorter function is also the obvious way to state what it should return.
_FEWEST_TOKENS = 20
_RUN_OF_TOKENS = 5
_COPIED_SHARE = 0.75
_NAME = "name"


def flags_of(
    language: Language, focal: Focal, code: str, clean: Evidence, mutation: MutationResult | None
) -> tuple[Flag, ...]:
    found = {
        Flag.NO_ASSERTION: clean.asserts is False and not (mutation and mutation.count(Fate.ASSERTION)),
        Flag.COPIED_ORACLE: holds_a_copy(language.parse(code.encode(errors="replace")), body_of(focal.function.node)),
        Flag.BRITTLE: bool(mutation and mutation.brittle),
    }
    return tuple(flag for flag, applies in found.items() if applies)


def holds_a_copy(test: Node, body: Node) -> bool:
    """Whether most of the body stands in one stretch of the test, whatever its names, comments and layout."""
    wanted, written = _runs(list(_tokens(body))), _runs(list(_tokens(test)))
    if len(wanted) + _RUN_OF_TOKENS <= _FEWEST_TOKENS:
        return False
    missing, width, shared = Counter(wanted), 2 * len(wanted), 0
    for index, run in enumerate(written):
        missing[run] -= 1
        shared += missing[run] >= 0
        if index >= width:
            missing[written[index - width]] += 1
            shared -= missing[written[index - width]] > 0
        if shared >= _COPIED_SHARE * len(wanted):
            return True
    return False


def _runs(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(_RUN_OF_TOKENS)), strict=False))


def _tokens(root: Node) -> Iterator[str]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if is_comment(node) or _is_docstring(node):
            continue
        if node.child_count:
            waiting += reversed(node.children)
        elif spelling := text(node).strip():
            yield _NAME if node.type in ("identifier", "name") else spelling


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [each.type for each in node.children] == ["string"]
