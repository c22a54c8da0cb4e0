"""Recognises tests in a reply's blocks, and makes test files of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tree_sitter import Node

from pytest_xrepotest.languages.go.syntax import FUNCTIONS, package_name, parse
from pytest_xrepotest.languages.kit.syntax import field_text, parts, text, walk

CODE_START = re.compile(
    r"""\s*(package\s+\w+\s*(;.*|//.*)?$|import\s+(\(|([\w.]+\s+)?")|//go:build\s|func\s+(\w+[(\[]|\(\w+\s+\*?\w+))"""
    r"|(var|const)\s+(\($|\w+(\s+\S+)?\s*=)|(var|type)\s+\w+\s+\S+(\s*\{.*)?$"
)
_TEST = re.compile(r"(?:^|;)[ \t]*func\s+((?:Test|Example|Fuzz)(?![a-z])\w*)\s*\(", re.MULTILINE)
_DECLARATIONS = (*FUNCTIONS, "type_declaration", "var_declaration", "const_declaration")
_HEADINGS = ("package_clause", "import_declaration")


def defines_tests(block: str) -> bool:
    return bool(_TEST.search(block))


def is_declaration(node: Node) -> bool:
    is_program = node.type == "function_declaration" and field_text(node, "name") == "main"
    return node.type in (*_HEADINGS, *_DECLARATIONS) and not is_program


@dataclass
class _File:
    package: str
    imports: dict[str, None] = field(default_factory=dict)
    #: They are keyed by what they declare, so that a later version replaces an earlier one.
    declarations: dict[object, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)

    def add(self, root: Node) -> None:
        source, added = root.text or b"", dict[object, str]()
        start = 0
        for node in parts(root):
            end = node.end_byte - root.start_byte
            if node.type == "import_declaration":
                self.imports.update((text(spec), None) for spec in walk(node) if spec.type == "import_spec")
            elif node.type != "package_clause":
                key = _declared(node)
                # A name that one block declares twice is its own mistake, and stays.
                added[object() if key is None or key in added else key] = source[start:end].decode().strip("; \t\n")
            start = end
        self.replaced += [self.declarations[key] for key in added if key in self.declarations]
        self.declarations.update(added)

    def render(self) -> str:
        kept, replaced = "\n\n".join(self.declarations.values()), "\n".join(self.replaced)
        imports = "".join(f"\t{spec}\n" for spec in self.imports if _uses(kept, spec) or not _uses(replaced, spec))
        heading = (f"package {self.package}" if self.package else "", f"import (\n{imports})" if imports else "")
        return "\n\n".join(filter(None, (*heading, kept)))


def join(blocks: Sequence[str]) -> str:
    """One package clause and one list of imports, or one of each for a package and its `_test` package."""
    blocks = [block for index, block in enumerate(blocks) if not _is_outdated(block, blocks[index + 1 :])]
    roots = [parse(block.encode(errors="replace")) for block in blocks]
    if len(blocks) == 1 or any(root.has_error for root in roots):
        return "\n\n".join(blocks)
    names = [package_name(root) for root in roots]
    tested = [name for name, block in zip(names, blocks, strict=True) if name and defines_tests(block)]
    package = next(filter(None, (*tested, *names)), "")
    own = {name.removesuffix("_test") for name in (package, *tested)}
    files: dict[str, _File] = {}
    for name, root in zip(names, roots, strict=True):
        # Declarations for some other package show what the model assumes about it. They help no test.
        if not name or name.removesuffix("_test") in own:
            package = name or package
            files.setdefault(package, _File(package)).add(root)
    return "\n\n".join(file.render() for file in files.values())


def split_files(code: str) -> list[bytes]:
    """Each package clause after the first starts another file."""
    source = code.encode(errors="replace")
    starts = [node.start_byte for node in parse(source).children if node.type == "package_clause"]
    return [source[start:end] for start, end in pairwise([0, *starts[1:], len(source)])]


def _is_outdated(block: str, later: Sequence[str]) -> bool:
    """Whether later blocks redo all its tests, and it could not be merged with them: broken, or in another package."""
    tests = set(_TEST.findall(block))
    redone = [other for other in later if not tests.isdisjoint(_TEST.findall(other))]
    if not tests or not tests.issubset(_TEST.findall("\n".join(redone))):
        return False
    root, newest = (parse(each.encode(errors="replace")) for each in (block, redone[-1]))
    return root.has_error or package_name(newest) not in ("", package_name(root))


def _declared(node: Node) -> tuple[str, ...] | None:
    if node.type in FUNCTIONS:
        receivers = parts(node.child_by_field_name("receiver"))
        names = [*(field_text(each, "type").lstrip("*") for each in receivers), field_text(node, "name")]
    else:
        names = [text(name) for spec in _specs(node) for name in spec.children_by_field_name("name")]
    return tuple(names) if set(names) - {"_", "init"} else None


def _specs(declaration: Node) -> Iterator[Node]:
    for child in parts(declaration):
        yield from parts(child) if child.type == "var_spec_list" else [child]


def _uses(code: str, import_spec: str) -> bool:
    *alias, path = import_spec.split()
    name = alias[0] if alias else re.sub(r"[/.]v\d+$", "", path.strip('"`')).rpartition("/")[2]
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}\.\w", code))
