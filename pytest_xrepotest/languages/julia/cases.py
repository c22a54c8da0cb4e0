"""Finds a repository's test cases, and what is left of their files without them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.syntax import COMMENTS, macro_name, recover
from pytest_xrepotest.languages.kit.manifests import inside
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.kit.syntax import text, walk
from pytest_xrepotest.protocols import Files

ENTRY_FILE = "test/runtests.jl"
#: The driver knows such a file by this last line.
_REMOVED = b"\n# The test cases of this file were removed.\n"
_TEST_MACRO = re.compile(rb"@(\w+\.)?\w*test")


def is_test_file(path: str) -> bool:
    return path.endswith(".jl") and role_of(re.sub(r"(^|/)(src|ext)/.*", "/", path), None) == "test"


def is_entry_file(path: str) -> bool:
    return f"/{path}".endswith(f"/{ENTRY_FILE}")


def erased(source: bytes, nodes: Iterable[Node], *, keep_length: bool = False) -> bytes:
    """Every other line keeps its number."""
    for node in sorted(nodes, key=lambda each: -each.start_byte):
        gap = re.sub(rb"[^\r\n]", b" " if keep_length else b"", source[node.start_byte : node.end_byte])
        source = source[: node.start_byte] + gap + source[node.end_byte :]
    return source


class TestFiles:
    __test__ = False

    def __init__(self, files: Files) -> None:
        self.sources = {path: files[path] for path in files if is_test_file(path)}
        self.roots = {path: recover(source) for path, source in self.sources.items()}
        self.checkers = kinds.Checkers(self.roots.values())
        nodes = [node for root in self.roots.values() for node in walk(root)]
        self._mentions = Counter(text(node) for node in nodes if node.type == "identifier")
        self._asserted = {text(each) for node in nodes if macro_name(node) == "test" for each in kinds.arguments(node)}

    def is_case_function(self, statement: Node) -> bool:
        """One that takes nothing to check, or that only a search by name can find, is a test case and no helper."""
        name = kinds.routine_name(statement)
        if name not in self.checkers.names:
            return name.lower().startswith("test") and f"{name}()" in self._asserted
        signature = next((each for each in walk(kinds.unwrapped(statement)) if each.type == "call_expression"), None)
        is_unnamed = name.startswith("test_") and self._mentions[name] == 1 and self._is_in_module(statement)
        return is_unnamed or (signature is not None and not kinds.arguments(signature))

    def without_cases(self, path: str) -> bytes | None:
        """None if the file has none."""
        root, source = self.roots[path], self.sources[path]
        if root.type == "ERROR":
            return _REMOVED if _TEST_MACRO.search(source) else None
        if not any(map(self._is_case, kinds.top_level(root))):
            return None
        return erased(source, self._unwanted(root, is_entry_file(path))).rstrip() + _REMOVED

    def runs_cases(self, path: str, statement: Node) -> bool:
        """Whether a statement of a file runs tests, itself or through a file that it includes."""
        if kinds.declares(statement):
            return False
        named = (inside(posixpath.dirname(path), each) for each in re.findall(r'"([^"$]+\.jl)"', text(statement)))
        only_helpers = [each in self.roots and self.without_cases(each) is None for each in named]
        return self._is_case(statement) or (kinds.includes(statement) and not (only_helpers and all(only_helpers)))

    def _is_case(self, node: Node) -> bool:
        # Where the grammar has a gap, a statement has errors, or is there with its text alone.
        is_unreadable = node.has_error or (node.child_count == 0 and node.type not in COMMENTS)
        is_unreadable &= _TEST_MACRO.search(node.text or b"") is not None
        is_case = self.is_case_function(node) or self.checkers.runs_tests(node)
        return is_case or (is_unreadable and not kinds.routine_name(node))

    def _unwanted(self, block: Node, is_set_up: bool) -> Iterator[Node]:
        """Outside the entry file, the statements between tests serve those tests, and go with them."""
        for node in block.named_children:
            if node.type == "module_definition":
                yield from self._unwanted(node, is_set_up)
            elif self._is_case(node) and _holds_statements(node) and kinds.includes(node):
                yield from self._unwanted(node, True)
            elif node.type in COMMENTS or self._is_case(node) or not (is_set_up or kinds.is_preparation(node)):
                yield node

    @staticmethod
    def _is_in_module(statement: Node) -> bool:
        return statement.parent is not None and statement.parent.type == "module_definition"


def _holds_statements(node: Node) -> bool:
    is_wrapper = node.type == "macrocall_expression" and not kinds.is_assertion(node)
    return is_wrapper or node.type in (*kinds.BLOCKS, "macro_argument_list")


def without_cases(files: Files) -> dict[str, bytes | None]:
    """A file stays even if nothing is left of it, since others include it."""
    tests = TestFiles(files)
    left: dict[str, bytes | None] = {path: rest for path in tests.roots if (rest := tests.without_cases(path))}
    for path in files:
        if path.endswith(".jl") and path not in tests.roots and _TEST_MACRO.search(source := files[path]):
            inline = [each for each in kinds.top_level(recover(source)) if macro_name(each) in ("testset", "testitem")]
            if inline:
                left[path] = erased(source, inline, keep_length=True)
    return left
