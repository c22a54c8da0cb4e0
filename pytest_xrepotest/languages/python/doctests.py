"""Makes a test of the examples in a module's docstrings, where the project's pytest runs them."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

from pytest_xrepotest.languages.kit.manifests import scripts, text_of
from pytest_xrepotest.languages.python.layout import layout_of
from pytest_xrepotest.protocols import Files, Focal

_OPTION = "--doctest-modules"
#: pytest reads only the first of these that has its section.
_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_SECTION = re.compile(r"^\[(?:tool[.:])?pytest(?:\.ini_options)?\](.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_TEST_PATHS = re.compile(r"^testpaths\s*=(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def examples(files: Files, focal: Focal) -> Iterator[str]:
    layout = layout_of(focal.path, files.__contains__)
    if b">>>" in focal.source and _are_run(files, layout.root, posixpath.relpath(focal.path, layout.root)):
        template = Template(Path(__file__).with_name("doctests.py.in").read_text(encoding="utf-8"))
        yield template.substitute(module=layout.module, name=focal.function.name)


def _are_run(files: Files, root: str, path: str) -> bool:
    if re.search(rf"^[^#\n]*\bpy\.?test\b.*{_OPTION}", scripts(files), re.MULTILINE):
        return True
    settings = next((found[1] for name in _SETTINGS if (found := _SECTION.search(text_of(files, root, name)))), "")
    folders = re.findall(r"[\w./-]+", "".join(_TEST_PATHS.findall(settings))) or ["."]
    return _OPTION in settings and any(not posixpath.relpath(path, each).startswith("..") for each in folders)
