"""Tells the tests in a reply from its other code, and makes one file of them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text
from pytest_xrepotest.languages.python.syntax import parse, parts

_TEST = re.compile(r"^[ \t]*(?:async[ \t]+)?def[ \t]+(test\w*)[ \t]*\(", re.MULTILINE)
_TEST_CLASS = re.compile(r"^[ \t]*class[ \t]+(Test\w*[ \t]*[:(]|\w+\([\w., ]{0,200}TestCase\b)", re.MULTILINE)
CODE_START = re.compile(
    r"""[ \t]*(?:import\ [\w.]+(?:\ as\ \w+)?(?:,\ ?[\w.]+(?:\ as\ \w+)?)*\s*(?:\#.*)?$
    |from\ [\w.]+\ import\ [\w(*]
    |(?:async\ )?def\ \w+\(
    |class\ \w+(?:\(.*\))?:
    |@[\w.]+(?:\(.*|\s*)$
    |if\ __name__\ ==
    |pytestmark\ =\ |[A-Z_][A-Z0-9_]*\ =\ \S)
    |[ \t]{2,}(?:assert\ \S|return\b|pass\s*$|with\ .*:\s*$|[\w.\[\]]+\ [-+]?=\ \S)""",
    re.VERBOSE,
)
_DECLARATIONS = ("function_definition", "class_definition", "decorated_definition")
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$\n?", re.MULTILINE)


def defines_tests(block: str) -> bool:
    return bool(_TEST.search(block) or _TEST_CLASS.search(block))


def join(blocks: Sequence[str]) -> str:
    """Python lets a later definition replace its namesake, so only a broken draft that was redone must go."""
    kept = [block for index, block in enumerate(blocks) if not _is_redone_draft(block, blocks[index + 1 :])]
    if len(kept) == 1:
        return kept[0]
    futures = dict.fromkeys(line.strip() for block in kept for line in _FUTURE.findall(block))
    return "\n\n\n".join([*futures, *(_FUTURE.sub("", block) for block in kept)])


def _is_redone_draft(block: str, later: Sequence[str]) -> bool:
    tests = set(_TEST.findall(block))
    redone = {name for each in later for name in _TEST.findall(each)}
    return bool(tests) and tests <= redone and parse(block.encode()).has_error


def is_declaration(node: Node) -> bool:
    if node.type == "expression_statement":
        inner = parts(node)[0]
        constant = inner.type == "assignment" and re.fullmatch(r"[A-Z_0-9]+|pytestmark", field_text(inner, "left"))
        return bool(constant) or inner.type == "string" or text(inner).startswith("sys.path.")
    return node.type in _DECLARATIONS or node.type.endswith(("import_statement", "import_from_statement"))
