"""What a spec finds around it: the project's helpers, shared contexts, matchers, factories and gems."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.manifests import cached_per_repository, inside, text_of
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.ruby import cases, projects, specs
from pytest_xrepotest.languages.ruby.outline import OUTLINE
from pytest_xrepotest.languages.ruby.syntax import METHODS, parse
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

#: Installed with the rest, but of no use to a spec.
_TOOLS = re.compile(
    r"rake|bundler|irb|rdoc|redcarpet|github-markup|byebug|debug|rbs|steep|typeprof"
    r"|overcommit|appraisal|(rubocop|simplecov|coveralls|codecov|guard|danger|benchmark|pry|yard|standard|rb)([-_]\S*)?"
)


_roots = cached_per_repository(projects.Roots)


def _helpers(files: Files, path: str) -> list[str]:
    return _helpers_in(files, _roots(files).of(path))


@cached_per_repository
def _helpers_in(files: Files, root: str) -> list[str]:
    folder, options = projects.specs_folder(files, root), text_of(files, root, ".rspec")
    named = [
        f'`require "{name}"` loads the set-up of the specs'
        + (", and `.rspec` does that for you" if re.search(rf"(--require|-r)[ =]+(\S*/)?{name}\b", options) else "")
        for name in projects.helpers_of(files, root)
    ]
    own = (each for each in files if each.startswith(f"{folder}/"))
    factories = (each for each in own if re.search(r"/factories(/.*)?\.rb$", each))
    support = [each for each in (*cases.support_files(files), *factories) if each.startswith(f"{folder}/")]
    for file in sorted(set(support), key=lambda each: (each.count("/"), each)):
        feature = posixpath.relpath(file, folder).removesuffix(".rb")
        named += [f"{each} (in `{feature}`)" for each in _offered(parse(files[file]))]
    return named


def _offered(root: Node) -> Iterator[str]:
    for node in walk(root):
        if node.type not in ("call", "class", *METHODS) or not node.is_named or _is_inside_another(node):
            continue
        method, name = field_text(node, "method"), text(specs.first_argument(node))
        if node.type == "class":
            yield f"`class {_qualified(node)}`"
        elif node.type in METHODS:
            owner = _owner(node)
            call = f"{field_text(node, 'name')}{field_text(node, 'parameters')}"
            yield f"`{owner}{'.' if node.type == 'singleton_method' else '#'}{call}`" if owner else f"`{call}`"
        elif method == "shared_context" and name:
            yield f"`include_context {name}`"
        elif method == "factory" and name:
            yield f"the factory `{name}`"
        elif name and (
            method == "matcher" or (method.startswith("define") and "Matchers" in field_text(node, "receiver"))
        ):
            yield f"the matcher `{name.lstrip(':')}`"


def _is_inside_another(node: Node) -> bool:
    """Only a module's methods, and a factory's factories, are listed beside what holds them."""
    holders = (each for each in ancestors(node) if each.type in ("class", "singleton_class", "call", *METHODS))
    return any(field_text(each, "method") not in ("define", "factory") or node.type != "call" for each in holders)


def _owner(node: Node) -> str:
    return "::".join([field_text(each, "name") for each in ancestors(node) if each.type == "module"][::-1])


def _qualified(node: Node) -> str:
    return "::".join(filter(None, (_owner(node), field_text(node, "name"))))


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    """With several projects in a repository, only what all of them have."""
    roots = projects.Roots(files)
    sources = (path for path in files if path.endswith(".rb") and re.search("(^|/)(lib|app)/", path))
    found = []
    for root in sorted({roots.of(path) for path in sources if role_of(path, OUTLINE) == "code"}) or ["."]:
        folder = f"{sandbox.paths.tools}/inventory"
        projects.prepare(sandbox, inside(sandbox.paths.repo, root), folder)
        found.append((sandbox.read(f"{folder}/versions") or b"").decode(errors="replace").splitlines())
    ruby, *gems = [each for each in found[0] if all(each in others for others in found)] or [""]
    return Inventory(ruby.removeprefix("ruby "), tuple(each for each in gems if not _TOOLS.fullmatch(each.split()[0])))


SUPPORT = Support(cases.without_cases, _helpers, _inventory)
