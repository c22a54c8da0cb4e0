"""The helpers and libraries that a repository's tests have, as a prompt names them."""

import posixpath
import re

from pytest_xrepotest.languages.go.cases import going_with_cases, is_main, is_test_file, without_cases
from pytest_xrepotest.languages.go.command import GoCommand
from pytest_xrepotest.languages.go.constraints import is_conditional
from pytest_xrepotest.languages.go.modules import is_standard, own_folder, own_modules
from pytest_xrepotest.languages.go.sources import Declared, Source
from pytest_xrepotest.languages.go.syntax import FUNCTIONS
from pytest_xrepotest.languages.kit.manifests import cached_per_repository, nearest_with
from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.languages.kit.syntax import body_of, text
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

_SHORT = 100


def _helpers(files: Files, path: str) -> list[str]:
    return _helpers_in(files, posixpath.dirname(path))


@cached_per_repository
def _helpers_in(files: Files, folder: str) -> list[str]:
    """Those in the package before those outside it, and functions before the rest."""
    names = (each for each in files if is_test_file(each) and posixpath.dirname(each) == folder)
    sources = [Source(files[name]) for name in names if not is_conditional(name, files[name])]
    if not sources:
        return []
    gone = going_with_cases(sources)
    found = [
        (source, each) for source in sources for each in source.declarations if each not in gone and _is_named(each)
    ]
    found.sort(key=lambda pair: (pair[0].package.endswith("_test"), pair[1].node.type != "function_declaration"))
    modules, packages = own_modules(files), dict[str, str]()
    # One that only the external package imports may import this one in turn, so the package's own files decide.
    for source in sorted(sources, key=lambda each: each.package):
        for imported in (each.path for each in source.imports):
            is_shared = own_folder(modules, imported) not in (None, folder or ".")
            if is_shared and re.search(r"test|mock|fake", posixpath.basename(imported)):
                packages.setdefault(imported, f"the package `{imported}`{_where(source)}")
    return [*packages.values(), *(_described(source, each) for source, each in found)]


def _where(source: Source) -> str:
    return f" (only in `package {source.package}`)" if source.package.endswith("_test") else ""


def _is_named(declared: Declared) -> bool:
    return not is_main(declared) and bool(set(declared.names) - {"_", "init"})


def _described(source: Source, declared: Declared) -> str:
    node = declared.node
    if node.type in FUNCTIONS:
        shown = source.content[node.start_byte : body_of(node).start_byte].decode(errors="replace") or text(node)
    elif node.type == "type_declaration" and len(text(node)) <= _SHORT and "/" not in text(node):
        shown = re.sub(r"(?<![{(\s])\s*\n(?!\s*[})])", "; ", text(node))
    else:
        shown = f"{node.type.partition('_')[0]} {', '.join(name for name in declared.names if name != '_')}"
    return f"`{' '.join(shown.split())}`{_where(source)}"


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    """The libraries are the other modules' packages that the repository's tests import."""
    go, modules = GoCommand(sandbox), own_modules(files)
    by_module: dict[str, list[Source]] = {}
    for path in files:
        if is_test_file(path) and not is_vendored(path) and (folder := nearest_with(files, path, "go.mod")):
            by_module.setdefault(folder, []).append(Source(files[path]))
    libraries, unusable = ["testing"], list[str]()
    for folder, sources in sorted(by_module.items()):
        imported = {each.path for source in sources for each in source.imports}
        wanted = sorted(each for each in imported if not own_folder(modules, each) and not is_standard(each))
        command = ["go", "list", "-e", "-json=ImportPath,Module,Error,DepsErrors", "--", *wanted]
        listings = go.listed(command, f"{sandbox.paths.repo}/{folder}")[0] if wanted else []
        loading = (each for each in listings if not each.get("Error") and not each.get("DepsErrors"))
        versions = {each["ImportPath"]: each.get("Module", {}).get("Version", "") for each in loading}
        where = (
            "" if len(modules) == 1 else " (in the top module)" if folder == "." else f" (in the module at {folder})"
        )
        libraries += [f"{path} {version}".strip() + where for path, version in versions.items()]
        for source in sources:
            missing = {each.name for each in source.imports if each.path in wanted and each.path not in versions}
            if missing:
                unusable += [_described(source, each) for each in source.declarations if each.qualifiers & missing]
    version = re.search(r"\bgo(\d+\.\d+)", go.version_line)
    return Inventory(version[1] if version else "", tuple(libraries), tuple(unusable))


SUPPORT = Support(without_cases, _helpers, _inventory)
