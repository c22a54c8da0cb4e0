"""Puts a test among a package's own."""

import posixpath
import shlex
from collections.abc import Iterable
from itertools import chain, count

from pytest_xrepotest.languages.go.answers import split_files
from pytest_xrepotest.languages.go.constraints import likely
from pytest_xrepotest.languages.go.outline import OUTLINE
from pytest_xrepotest.languages.go.syntax import parse
from pytest_xrepotest.languages.kit.syntax import field_text, spliced, text, walk
from pytest_xrepotest.protocols import Files, Focal, Placement


def placement(files: Files, focal: Focal, code: str, label: str) -> Placement:
    folder, sources = posixpath.dirname(focal.path), without_clashes(files, focal, code)
    # The last word of a file's name can be a build constraint, such as `_windows`.
    placed = {posixpath.join(folder, f"{label}_{number}_test.go"): each for number, each in enumerate(sources, 1)}
    tests = [name for name in test_names(sources) if name.startswith("Test")]
    only = ["-run", f"^({'|'.join(tests)})$"] if tests else []
    return Placement(placed, folder or ".", shlex.join(likely(focal.source).command("test", *only, ".")))


def without_clashes(files: Files, focal: Focal, code: str) -> list[bytes]:
    """An answer's files, with new names for whatever the package's tests declare too."""
    folder, sources = posixpath.dirname(focal.path), split_files(code)
    neighbours = (path for path in files if posixpath.dirname(path) == folder and path.endswith("_test.go"))
    taken = {name for path in neighbours for name in _declared(files[path])} - {"_", "init"}
    own = {name for source in sources for name in _declared(source)}
    suffixes = chain(["More"], (f"More{number}" for number in count(2)))
    suffix = next(each for each in suffixes if not {name + each for name in own & taken} & (own | taken))

    def renamed(source: bytes) -> bytes:
        clashing = _declared(source) & taken
        names = (node for node in walk(parse(source)) if node.type in ("identifier", "type_identifier"))
        return spliced(source, ((node.end_byte, node.end_byte, suffix) for node in names if text(node) in clashing))

    return [renamed(source).rstrip() + b"\n" for source in sources]


def test_names(sources: Iterable[bytes]) -> list[str]:
    return sorted(name for each in sources for name in _declared(each) if name.startswith(("Test", "Example", "Fuzz")))


def _declared(source: bytes) -> set[str]:
    root = parse(source)
    functions = (field_text(node, "name") for node in root.children if node.type == "function_declaration")
    return {*functions, *(declaration.name for declaration in OUTLINE.declarations(root))}
