"""Where a file stands in its crate's tree of modules."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.kit.manifests import inside, upwards
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, text
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.records import Task

#: The content of a repository's file, if there is one at that path.
Read = Callable[[str], bytes | None]

_ROOT = re.compile(r"(^|/)((lib|main)|(src/bin|examples|benches)/[^/]+)\.rs$")
_TEST_ROOT = re.compile(r"(.*/)?tests/[^/]+\.rs")
_PATH = re.compile(r'#\s*\[\s*path\s*=\s*"([^"]+)"')
_FOR_TESTS = re.compile(r"#!?\[cfg\((test|all\((.*,)?test(,.*)?\))\)\]")
_NESTED = re.compile(r"(?<!cfg\()\b(all|any|not)\([^()]*\)")


@dataclass(frozen=True)
class Lineage:
    #: The file at the top of the crate.
    root: str
    #: The `mod` items that lead from there to a file, outermost first.
    modules: tuple[Node, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return names_of(self.modules)

    @property
    def is_for_tests(self) -> bool:
        return bool(re.search(r"(^|/)(?<!src/)tests/", self.root)) or any(map(is_for_tests, self.modules))


def modules_around(node: Node) -> tuple[Node, ...]:
    """The modules around a node in its own file, outermost first."""
    return tuple(each for each in ancestors(node) if each.type == "mod_item")[::-1]


def names_of(modules: tuple[Node, ...]) -> tuple[str, ...]:
    return tuple(field_text(each, "name") for each in modules)


def is_for_tests(item: Node) -> bool:
    """Whether an item, or a whole file, has a `cfg` that holds only in a test build."""
    inner = (text(node) for node in body_of(item).children if node.type == "inner_attribute_item")
    for mark in (*syntax.attributes(item), *inner):
        # Only a `test` at the top of the condition decides it.
        flat, count = "".join(mark.split()), 1
        while count:
            flat, count = _NESTED.subn("_", flat)
        if _FOR_TESTS.fullmatch(flat):
            return True
    return False


class Modules:
    """Finds each file's declaration in the files above it. One that a macro declares is taken to be a root."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._declared: dict[str, dict[str, Node]] = {}

    def lineage(self, path: str, below: tuple[str, ...] = ()) -> Lineage:
        if not _ROOT.search(path):
            for folder in upwards(posixpath.dirname(path)):
                parents = (f"{folder}.rs", *(inside(folder, f"{name}.rs") for name in ("mod", "lib", "main")))
                for parent in (each for each in parents if each not in (path, *below)):
                    if declaration := self._declarations(parent).get(path):
                        above = self.lineage(parent, (path, *below))
                        return Lineage(above.root, (*above.modules, *modules_around(declaration), declaration))
        return Lineage(path)

    def is_test_only(self, path: str, node: Node) -> bool:
        return any(map(is_for_tests, (node, *ancestors(node)))) or self.lineage(path).is_for_tests

    def _declarations(self, parent: str) -> dict[str, Node]:
        """Each `mod name;` of a file, by the paths that it may stand for."""
        if parent not in self._declared:
            found: dict[str, Node] = {}
            here = posixpath.dirname(parent) or "."
            owns_folder = parent.endswith("/mod.rs") or _ROOT.search(parent) or _TEST_ROOT.fullmatch(parent)
            for item in syntax.items(syntax.recover(self._read(parent) or b"")):
                if item.type == "mod_item" and not item.child_by_field_name("body"):
                    around = names_of(modules_around(item))
                    folder = "/".join((here if owns_folder else parent.removesuffix(".rs"), *around))
                    name = field_text(item, "name").removeprefix("r#")
                    given = _PATH.search("".join(syntax.attributes(item)))
                    files = [given[1]] if given else [f"{name}.rs", f"{name}/mod.rs"]
                    found |= {inside(here if given and not around else folder, file): item for file in files}
            self._declared[parent] = found
        return self._declared[parent]


def path_of_function(task: Task) -> str | None:
    """The module of a task's function, as in `crate::a::b`. None where the file's declaration is not at hand."""
    folder = task.repository_folder

    def read(path: str) -> bytes | None:
        return (folder / path).read_bytes() if folder and (folder / path).is_file() else None

    lineage = Modules(read).lineage(task.path_in_repository)
    source = read(task.path_in_repository) or task.file_content.encode(errors="replace")
    namesakes = [each for each in syntax.functions(source) if each.name in task.function_name]
    if not namesakes or not _ROOT.search(lineage.root):
        return None
    function = min(namesakes, key=lambda each: abs(each.start_line - task.function_component.start_line))
    return "::".join(("crate", *lineage.names, *names_of(modules_around(function.node))))
