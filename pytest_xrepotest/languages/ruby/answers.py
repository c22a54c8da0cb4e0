"""Tells the specs in a reply from its other code, and makes one file of them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, spliced, text
from pytest_xrepotest.languages.ruby.syntax import METHODS, parse, statements

_GROUP = r"[xf]?(?:describe|context|feature)|example_group"
_OPENS_GROUP = (
    rf"(?:::)?RSpec\s{{0,80}}\.(?:{_GROUP})\b"
    rf"|(?:{_GROUP})(?:\(|[ \t]+(?:do\b|[\"':A-Z][^\n]{{0,400}}(?:\bdo\b|,[ \t]*$)))"
)
_DEFINES_TESTS = re.compile(rf"(?:^|;)[ \t]*(?:{_OPENS_GROUP})", re.MULTILINE)
CODE_START = re.compile(
    rf"""[ \t]*(?:{_OPENS_GROUP}
    |require(?:_relative)?[ (]+(?:["']|File\.)
    |\#\ *(?:frozen_string_literal|encoding):
    |(?:\$LOAD_PATH|\$:)[. ]
    |RSpec(?:\.(?:configure|shared_\w+)\b|::Matchers\.define)
    |(?:class|module)\ [A-Z][\w:]*(?:\ *<\ *[A-Z:].*|\ *;.*)?\s*$
    |def\ [\w.]+[?!=]?(?:\(.*|\s*)$
    |[A-Z]\w*\ =\ \S)""",
    re.VERBOSE,
)
_REQUIRE = re.compile(r"^[ \t]*require(_relative)?\b", re.MULTILINE)
_SETS_UP = re.compile(
    r"(require|require_relative|include|using|(RSpec\.)?shared_(examples|examples_for|context)"
    r"|RSpec\.configure|RSpec::Matchers\.\w+)\b|\$LOAD_PATH\b|\$:|ENV\["
)
_EXAMPLES = ("it", "specify", "example", "scenario")
_LEADING_PARENTS = re.compile(r"""(\brequire_relative[ \t(]*["'])(?:\.\./){2,}""")

#: The descriptions of an example's groups, and its own.
_Name = tuple[str, ...]


def defines_tests(block: str) -> bool:
    return _DEFINES_TESTS.search(block) is not None


def join(blocks: Sequence[str]) -> str:
    """Where a later block has an example of the same name, it is a correction, and the earlier one goes."""
    if len(blocks) == 1:
        return blocks[0]
    kept: list[str] = []
    later: set[_Name] = set()
    for block in reversed(blocks):
        source = block.encode()
        examples = _examples(parse(source))
        outdated = [node for name, node in examples if name in later]
        later.update(name for name, _ in examples if name[-1])
        if outdated and len(outdated) == len(examples) and any(map(_REQUIRE.search, kept)):
            continue
        kept.append(spliced(source, ((*node.byte_range, "") for node in outdated)).decode())
    return "\n\n".join(reversed(kept))


def as_placed(code: str) -> str:
    """A model cannot know how deep its file lies, so XRepoTest takes any number of leading `../` for one."""
    return _LEADING_PARENTS.sub(r"\1../", code)


def is_declaration(node: Node) -> bool:
    if node.type == "assignment" and (left := node.child_by_field_name("left")) and left.type == "constant":
        return True
    return node.type in (*METHODS, "class", "module", "empty_statement") or _SETS_UP.match(text(node)) is not None


def _examples(root: Node) -> list[tuple[_Name, Node]]:
    found = []
    waiting: list[tuple[Node, _Name]] = [(root, ())]
    while waiting:
        node, name = waiting.pop()
        method = field_text(node, "method") if node.type == "call" and node.child_by_field_name("block") else ""
        if method in _EXAMPLES:
            found.append(((*name, _description(node)), node))
        else:
            inner = (*name, _description(node)) if re.fullmatch(_GROUP, method) else name
            waiting.extend((child, inner) for child in node.named_children)
    return found


def _description(call: Node) -> str:
    arguments = statements(call.child_by_field_name("arguments"))
    # An interpolated description names a different example for each row of a table.
    return "" if not arguments or "#{" in text(arguments[0]) else text(arguments[0]).strip("\"'")
