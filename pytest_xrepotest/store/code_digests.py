"""Hashes of the code that a cached result depends on. They are stricter than a version number."""

import functools
import hashlib
import re
import sys
from collections.abc import Iterable
from importlib.metadata import Distribution
from pathlib import Path

import pytest_xrepotest
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.store.digests import digest, files_below

_PACKAGE = Path(pytest_xrepotest.__file__).parent
#: These choose tasks, get answers, or total and show verdicts. Whatever is not listed counts, as a new module does.
#: Images and starter tasks, in `_data`, are known by their own hashes.
_DECIDES_NOTHING = re.compile(
    r"""
    (_data | analysis | cli | curation | options | plugin | results | service | training)/.*
    | models/(?!secrets\.py).*
    | benchmarks/\w+/templates/.*
    | languages/\w+/(rules\.md | failures\.py)
    | api\.py | tasks/selection\.py | judge/(validation|baselines)\.py | run/(?!worker\.py | messages\.py).*
    """,
    re.VERBOSE,
)
#: They read source code and test reports on the host. A plugin's grammar is among them.
_PARSERS = re.compile(r"tree[-_.]sitter.*|junitparser", re.IGNORECASE)


def judging_digest(*languages: Language) -> str:
    """Changes with all that can change a verdict in these languages."""
    return digest(_own_code(with_prompts=False), [plugin_digest(type(each), each.drivers) for each in languages])


def context_digest() -> str:
    """The same for what is found in a repository for a prompt."""
    return _own_code(with_prompts=True)


@functools.cache
def _own_code(*, with_prompts: bool) -> str:
    hashes = {name: each for name, each in _own_files().items() if with_prompts or not name.startswith("prompts/")}
    return digest(hashes, _parser_versions())


@functools.cache
def _own_files() -> dict[str, str]:
    # `relative_to` would take longer than the hashing.
    named = (("/".join(file.parts[len(_PACKAGE.parts) :]), file) for file in files_below(_PACKAGE))
    return {name: _hash(file) for name, file in named if not _DECIDES_NOTHING.fullmatch(name)}


@functools.cache
def _parser_versions() -> list[tuple[str, str]]:
    """Python's own parser reads the answers in that language."""
    # Reading every package's metadata would slow the start of each run.
    folders = (each for entry in sys.path for each in Path(entry).glob("*-info") if _PARSERS.match(each.name))
    versions = {(each.metadata["Name"] or "", each.version) for each in map(Distribution.at, folders)}
    return sorted({*versions, ("python", "{}.{}".format(*sys.version_info))})


@functools.cache
def plugin_digest(kind: type, drivers: Path | None = None) -> str:
    """Changes with the code of a language or a benchmark that comes from outside this package."""
    files = {file for each in kind.__mro__ for file in _source_of(each.__module__)}
    files |= set(files_below(drivers) if drivers else ())
    return digest(sorted((file.name, _hash(file)) for file in files if not file.is_relative_to(_PACKAGE)))


def _source_of(module: str) -> Iterable[Path]:
    """The whole of its package. One that is in none, such as a `conftest.py`, can import its neighbours."""
    top, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    if top == pytest_xrepotest.__name__ or top in sys.stdlib_module_names or not file:
        return ()
    folders = list(map(Path, getattr(sys.modules.get(top), "__path__", ())))
    # A package that the run is started in also holds the run's own output.
    if folders and not any(Path.cwd().is_relative_to(each) for each in folders):
        return (each for folder in folders for each in files_below(folder))
    neighbours = (each for each in Path(file).parent.glob("*.py") if not each.name.startswith("test_"))
    return filter(Path.is_file, [Path(file), *neighbours])


def _hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
