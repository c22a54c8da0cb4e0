"""What a test finds around it: the version of Julia, the test dependencies, and the helpers in `test`."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.cases import ENTRY_FILE, TestFiles, without_cases
from pytest_xrepotest.languages.julia.installing import (
    PROJECT_FILES,
    STANDARD_LIBRARIES,
    kept_environment,
    needed_by_tests,
    project_table,
)
from pytest_xrepotest.languages.julia.syntax import as_function, recover
from pytest_xrepotest.languages.kit.manifests import (
    cached_per_repository,
    folders_with,
    inside,
    nearest_with,
    table,
    table_of,
)
from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

_BENCHMARK = re.compile(r"(^|/)(bench|perf)")


def _helpers(files: Files, path: str) -> list[str]:
    return _helpers_from(files, inside(nearest_with(files, path, *PROJECT_FILES) or ".", ENTRY_FILE))


@cached_per_repository
def _helpers_from(files: Files, entry: str) -> list[str]:
    """First those that the set-up defines, and then those that a test has to include."""
    folder, tests = posixpath.dirname(entry), TestFiles(files)
    left = {file: tests.without_cases(file) for file in tests.roots if file.startswith(f"{folder}/")}
    roots = {file: recover(rest) if rest else tests.roots[file] for file, rest in left.items()}
    loaded = [entry] if entry in roots else []
    for file in loaded:
        loaded += [each for each in _included(file, roots[file]) if each in roots and each not in loaded]
    found: list[str] = []
    for file in sorted(roots, key=lambda each: (each != entry, left[each] is not None, each not in loaded, each)):
        name = file.removeprefix(f"{folder}/")
        if not _BENCHMARK.search(name) and not name.startswith("src/") and "/src/" not in name:
            suffix = "" if file in loaded else f', after `include("{name}")`'
            found += [f"`{each}`{suffix}" for each in _declared(roots[file], "")]
    return list(dict.fromkeys(found))


def _included(file: str, root: Node) -> Iterator[str]:
    """The files that are included by a fixed name, with no module or condition around."""
    for statement in kinds.statements(root):
        if kinds.callee(statement) == "include" and (name := re.fullmatch(r'include\("([^"$]+)"\)', text(statement))):
            yield inside(posixpath.dirname(file), name[1])
        elif kinds.callee(statement) == "@testset" and kinds.arguments(statement):
            body = kinds.arguments(statement)[-1]
            yield from _included(file, body) if body.type == "compound_statement" else ()


def _declared(block: Node, prefix: str) -> Iterator[str]:
    for node in map(kinds.unwrapped, kinds.statements(block)):
        if node.type == "module_definition":
            yield from _declared(node, f"{prefix}{field_text(node, 'name')}.")
        elif function := as_function(node):
            # The others are methods of another module's function.
            yield from [prefix + function.signature] if re.fullmatch(r"[\w!]+", function.name) else ()
        elif node.type == "macro_definition":
            yield f"{prefix}@{text(node.named_children[0])}"
        elif node.type in (*kinds.TYPES, "const_statement"):
            yield prefix + text(next((each for each in walk(node) if each.type == "identifier"), None))


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    version = re.search(r"julia version (\S+)", sandbox.build("julia --version").output)
    libraries = ["Test"]
    # In a monorepo each package has test dependencies of its own, so only the outermost package's are named.
    for folder in folders_with(files, *PROJECT_FILES)[:1]:
        place = inside(sandbox.paths.repo, folder)
        manifests = (f"{each}/Manifest.toml" for each in (kept_environment(place), f"{place}/test", place))
        manifest = next(filter(None, map(sandbox.read, manifests)), b"")
        installed = table(table_of({"Manifest.toml": manifest}, ".", "Manifest.toml"), "deps")
        wanted = {
            *needed_by_tests(files, folder),
            *table(project_table(files, folder), "deps"),
        } - STANDARD_LIBRARIES.keys()
        libraries += [
            f"{name} {installed[name][0].get('version', '')}".strip() for name in sorted(wanted & {*installed})
        ]
    return Inventory(version[1] if version else "", tuple(libraries))


SUPPORT = Support(without_cases, _helpers, _inventory)
