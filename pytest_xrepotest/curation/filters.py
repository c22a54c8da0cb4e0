"""Which functions make good tasks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date

from tree_sitter import Node

from pytest_xrepotest.languages.kit import outlines
from pytest_xrepotest.languages.kit.roles import Role
from pytest_xrepotest.protocols import Function, Outline

#: What is dropped unless a user includes it, with the reason that is shown.
KINDS = {
    "vendored": "vendored code",
    "generated": "generated code",
    "example": "example, benchmark or script",
    "nested": "inside another function",
    "entry": "entry point",
    "accessor": "trivial accessor",
    "unparsed": "does not parse",
}


@dataclass(frozen=True)
class Filters:
    min_lines: int = 5
    max_lines: int | None = 80
    public_only: bool = True
    require_docstring: bool = False
    since: date | None = None
    include: Collection[str] = ()
    #: A preset's rules, which give a reason to drop a function.
    preset: Callable[[Function], str | None] = lambda function: None

    def fault(
        self, outline: Outline, function: Function, role: Role, tests: Sequence[Node], nested: bool
    ) -> str | None:
        """The first reason to drop a function. `tests` are those in its file."""
        node = function.node
        if role == "test" or any(test.start_byte <= node.start_byte < test.end_byte for test in tests):
            return "test code"
        applies = {role: role != "code", "nested": nested, "entry": function.name in outline.entry_points}
        applies |= {"example": role == "example" or outline.is_benchmark(function), "unparsed": function.has_gap}
        if kind := next((kind for kind in applies if applies[kind] and kind not in self.include), None):
            return KINDS[kind]
        if node.has_error or not function.name:
            return KINDS["unparsed"]
        if fault := self.preset(function):
            return fault
        if self.public_only and not outline.is_public(function):
            return "not public"
        if "accessor" not in self.include and outlines.is_accessor(outline, function):
            return KINDS["accessor"]
        lines = outlines.code_lines(outline, function)
        if lines < self.min_lines:
            return f"under {self.min_lines} lines"
        if self.max_lines is not None and lines > self.max_lines:
            return f"over {self.max_lines} lines"
        return "no docstring" if self.require_docstring and not outlines.documentation(outline, function) else None

    def fault_of_date(self, changed: date | None) -> str | None:
        if self.since is None or (changed and changed >= self.since):
            return None
        return f"unchanged since before {self.since}" if changed else "older than the history at hand"
