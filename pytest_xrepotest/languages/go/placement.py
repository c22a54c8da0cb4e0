"""Puts a test among a package's own."""

import posixpath
import shlex

from pytest_xrepotest.languages.go.answers import split_files
from pytest_xrepotest.languages.go.constraints import likely
from pytest_xrepotest.languages.go.outline import OUTLINE
from pytest_xrepotest.languages.go.syntax import parse
from pytest_xrepotest.languages.kit.syntax import field_text, spliced, text, walk
from pytest_xrepotest.protocols import Files, Focal, Placement


def placement(files: Files, focal: Focal, code: str, label: str) -> Placement:
    folder = posixpath.dirname(focal.path)
    neighbours = (path for path in files if posixpath.dirname(path) == folder and path.endswith("_test.go"))
    taken = {name for path in neighbours for name in _declared(files[path])} - {"_", "init"}
    suffix = label.title().replace("_", "")
    placed = {}
    for number, source in enumerate(split_files(code)):
        clashing = _declared(source) & taken
        names = (node for node in walk(parse(source)) if node.type in ("identifier", "type_identifier"))
        renamed = spliced(source, ((node.end_byte, node.end_byte, suffix) for node in names if text(node) in clashing))
        # The last word of a file's name can be a build constraint, such as `_windows`.
        placed[posixpath.join(folder, f"{label}_{number + 1}_test.go")] = renamed.rstrip() + b"\n"
    tests = sorted(name for source in placed.values() for name in _declared(source) if name.startswith("Test"))
    only = ["-run", f"^({'|'.join(tests)})$"] if tests else []
    return Placement(placed, folder or ".", shlex.join(likely(focal.source).command("test", *only, ".")))


def _declared(source: bytes) -> set[str]:
    root = parse(source)
    functions = (field_text(node, "name") for node in root.children if node.type == "function_declaration")
    return {*functions, *(declaration.name for declaration in OUTLINE.declarations(root))}
