"""The fixtures, helpers and libraries that a prompt may offer."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from tree_sitter import Node

from pytest_xrepotest.languages.kit.manifests import cached_per_repository, inside, text_of, upwards
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.kit.syntax import field_text, text
from pytest_xrepotest.languages.python.cases import without_cases
from pytest_xrepotest.languages.python.command import ANSWER, WITH_FIXTURES, Commands
from pytest_xrepotest.languages.python.layout import folder_for_test, layout_of
from pytest_xrepotest.languages.python.naming import naming_in
from pytest_xrepotest.languages.python.own_tests import plugins_named
from pytest_xrepotest.languages.python.syntax import definition_in, docstring, header, parse, parts
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

_FIXTURE = re.compile(r"@(\w+\.)*(yield_)?fixture\b")
_HELPER_FOLDERS = ("", "helpers", "support", "utils", "factories")
_SURVEY_SECONDS, _MOST_SURVEYS = 120, 12


class _Offer(NamedTuple):
    text: str
    #: What a test imports it from. A fixture has none.
    module: str = ""


class _Survey(BaseModel):
    version: str = ""
    libraries: dict[str, str] = {}
    #: Whether an empty test passes under the repository's set-up.
    works: bool = False
    #: Those that it could import.
    modules: list[str] = []
    #: The settings that Django is set up with.
    django: str = ""


@cached_per_repository
def _helpers(files: Files, path: str) -> list[str]:
    return _helpers_in(files, folder_for_test(path, files))


@cached_per_repository
def _helpers_in(files: Files, folder: str) -> list[str]:
    return list(dict.fromkeys(offer.text for offer in _offers(files, folder)))


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    sources = (path for path in files if path.endswith(".py") and role_of(path, None) in ("code", "test"))
    folders = sorted({posixpath.dirname(path) or "." for path in sources if _is_support(path)}, key=len) or ["."]
    surveys, usable, offered = [], set(), set()
    for folder in [each for each in folders if each == folders[0] or _brings_offers(files, each)][:_MOST_SURVEYS]:
        offers = list(_offers(files, folder))
        surveys.append(found := _survey(sandbox, files, folder, {offer.module for offer in offers} - {""}))
        offered |= {offer.text for offer in offers}
        usable |= {offer.text for offer in offers if found.works and offer.module in ("", *found.modules)}
    first = surveys[0]
    names = sorted(first.libraries, key=lambda name: (not name.startswith("pytest"), name))
    notes = {"django": f" (already set up, with {first.django})"} if first.django else {}
    libraries = tuple(f"{name} {first.libraries[name]}{notes.get(name, '')}" for name in names)
    return Inventory(first.version, libraries, tuple(sorted(offered - usable)))


def _survey(sandbox: Sandbox, files: Files, folder: str, modules: set[str]) -> _Survey:
    driver, answer, found = Commands(sandbox, files), inside(folder, ANSWER), _Survey()
    sandbox.write({driver.path(answer): b"def test_nothing():\n    pass\n"})
    for support in WITH_FIXTURES:
        job = {"answer": driver.path(answer), "modules": sorted(modules), "support": support}
        report = driver.run("survey", layout_of(answer, files.__contains__), job, _SURVEY_SECONDS)[1]
        with suppress(ValidationError):
            found = _Survey.model_validate_json(report)
        if found.works:
            break
    return found


def _is_support(path: str) -> bool:
    return role_of(path, None) == "test" or posixpath.basename(path) == "conftest.py"


def _brings_offers(files: Files, folder: str) -> bool:
    return inside(folder, "conftest.py") in files or any(_helper_files(files, folder))


def _offers(files: Files, folder: str) -> Iterator[_Offer]:
    """For a test in this folder: fixtures first, and of each kind the nearest first."""
    root = layout_of(inside(folder, ANSWER), files.__contains__).root
    folders = list(upwards(folder))
    folders = folders[: folders.index(root) + 1]
    for each in folders:
        plugins = plugins_named(text_of(files, each, "conftest.py"))
        places = (inside(start, name) for name in plugins for start in (root, f"{root}/src", each))
        for path in (inside(each, "conftest.py"), *places):
            yield from _fixtures(parse(files.get(path, b"")))
    for path in (path for each in folders for path in _helper_files(files, each)):
        module = layout_of(path, files.__contains__).module
        for node in parts(parse(files[path])):
            definition, name = definition_in(node), field_text(definition_in(node), "name")
            is_public = definition.type.endswith("_definition") and not name.startswith(("_", "test_"))
            if is_public and not _FIXTURE.search(text(node)[: definition.start_byte - node.start_byte]):
                yield _Offer(f"`{header(definition)}` in the module `{module}`{_summary(definition)}", module)


def _helper_files(files: Files, folder: str) -> Iterator[str]:
    if role_of(f"{folder}/", None) == "test":
        wanted, naming = {inside(folder, name) for name in _HELPER_FOLDERS}, naming_in(files, folder)
        paths = (path for path in files if path.endswith(".py") and posixpath.dirname(path) in wanted)
        yield from (path for path in paths if not naming.is_test_file(path) and not path.endswith("/conftest.py"))


def _fixtures(root: Node) -> Iterator[_Offer]:
    for node in parts(root):
        marks = [text(each) for each in node.children if each.type == "decorator" and _FIXTURE.match(text(each))]
        if marks and not re.search(r"autouse\s*=\s*True", marks[0]):
            definition, renamed = definition_in(node), re.search(r"""\bname\s*=\s*["'](\w+)""", marks[0])
            name = renamed[1] if renamed else field_text(definition, "name")
            yield _Offer(f"the fixture `{name}`{_result(definition)}{_summary(definition)}")


def _result(definition: Node) -> str:
    """Its declared type, or else the expression that it gives."""
    if declared := field_text(definition, "return_type"):
        return f" (`{declared}`)"
    given = re.findall(r"^\s*(?:return|yield) ([\w.]+\(.*\))$", field_text(definition, "body"), re.MULTILINE)
    return f" (`{given[0]}`)" if len(given) == 1 else ""


def _summary(definition: Node) -> str:
    words = text(docstring(definition)).lstrip("rRuU").strip("\"' \n")
    return f": {words.partition(chr(10) * 2)[0]}" if words else ""


SUPPORT = Support(without_cases, _helpers, _inventory)
