"""A base class that answers most of the `Language` protocol from a grammar and a few attributes."""

import re
from collections.abc import Collection, Iterable
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.rewrites import wider_gaps
from pytest_xrepotest.languages.kit.syntax import name_below_call
from pytest_xrepotest.protocols import Focal, Function, Language, Rewrite


class GrammarLanguage(Language):
    grammar: Grammar
    #: Matches a line that a test file could start with, and prose could not.
    code_start: re.Pattern[str]
    #: The types of the nodes that are calls, and of those that can name what is called.
    call_types: Collection[str] = ("call", "call_expression")
    name_types: Collection[str] = ("identifier",)

    def parse(self, source: bytes) -> Node:
        return self.grammar.parse(source)

    def functions(self, source: bytes) -> list[Function]:
        return self.grammar.functions(source)

    def function_at(self, source: bytes, start: int) -> Function | None:
        return self.grammar.function_at(source, start)

    def opens_code(self, line: str) -> bool:
        return self.code_start.match(line) is not None

    def is_helper(self, block: str) -> bool:
        root = self.parse(block.encode())
        statements = [node for node in root.named_children if not node.is_extra]
        return bool(statements) and not root.has_error and all(map(self.is_declaration, statements))

    def is_declaration(self, node: Node) -> bool:
        """Whether a statement at the top of a file only declares or imports something."""
        return self.grammar.as_function(node) is not None

    def calls_by_name(self, code: str, name: str) -> bool:
        root = self.parse(code.encode(errors="replace"))
        return name_below_call(root, name, calls=self.call_types, identifiers=self.name_types)

    def rewrites(self, focal: Focal, chance: Random) -> Iterable[Rewrite]:
        return wider_gaps(focal, chance)
