"""Adds a module of tests to a Rust file, as its authors would."""

import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from pytest_xrepotest.languages.kit.exporting import free_label
from pytest_xrepotest.languages.kit.manifests import nearest_with, table, table_of, upwards
from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.languages.rust import own_tests, syntax
from pytest_xrepotest.languages.rust.modules import Modules
from pytest_xrepotest.languages.rust.placement import likely_homes, with_test_module
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter

_GATE = re.compile(r"#\s*\[\s*cfg\s*\(")
_FEATURE = re.compile(r'feature\s*=\s*"([^"]+)"')
_NEGATED = re.compile(r"not\s*\((?:[^()]|\([^()]*\))*\)")
_MOST_FEATURES_TRIED = 6


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    """A test may also need a feature that its function does not, or have warnings that the crate denies."""
    sources = [source for path, source in files.items() if path.endswith(".rs")]
    name = free_label(label, lambda each: any(f"mod {each}_tests".encode() in source for source in sources)) + "_tests"
    package = table_of(files, nearest_with(files, focal.path, "Cargo.toml") or ".", "Cargo.toml")
    allowing = [["#[allow(warnings, unused)]"]] if any(re.search(rb"#!\[deny\(", each) for each in sources) else []
    gating = [[f'#[cfg(feature = "{each}")]'] for each in _likely_features(package, code)]
    first, *others = likely_homes(focal, code)
    for home, more in [(first, []), *((each, []) for each in others), *((first, each) for each in allowing + gating)]:
        marks = [*_gates(focal, home), *more]
        source = with_test_module(focal, home, code, name, marks)
        yield Addition({focal.path: source}, rf"::{name}::", options=_options(files, focal, package, [*marks, code]))


def _gates(focal: Focal, home: Node) -> list[str]:
    """The conditions of the function that a module in `home` would not be under."""
    holders = takewhile(lambda each: each != home, (focal.function.node, *ancestors(focal.function.node)))
    return [mark for holder in holders for mark in syntax.attributes(holder) if _GATE.match(mark)]


def _options(files: Files, focal: Focal, package: dict[str, object], texts: list[str]) -> tuple[str, ...]:
    """Turns on the features that the function or the test asks for."""
    holders = (*Modules(files.get).lineage(focal.path).modules, *ancestors(focal.function.node))
    conditions = "".join([*texts, *(mark for each in holders for mark in syntax.attributes(each))])
    wanted = sorted(set(_FEATURE.findall(_NEGATED.sub("", conditions))))
    name = table(package, "package").get("name")
    return (f"--package={name}", f"--features={','.join(wanted)}") if wanted and name else ()


def _likely_features(package: dict[str, object], code: str) -> list[str]:
    """First those that the test names, and then the default ones."""
    declared, dependencies = table(package, "features"), table(package, "dependencies")
    names = {*declared, *(name for name, each in dependencies.items() if table(each).get("optional"))} - {"default"}
    ranked = sorted(names, key=lambda name: (name not in code.lower(), name not in declared.get("default", ()), name))
    return ranked[:_MOST_FEATURES_TRIED]


def _formatter(files: Files, path: str) -> Formatter:
    """From its input, rustfmt formats one file and not the modules that it declares."""
    manifests = [table_of(files, each, "Cargo.toml") for each in upwards(posixpath.dirname(path))]
    editions = [
        table(each, *keys).get("edition") for each in manifests for keys in (["package"], ["workspace", "package"])
    ]
    edition = next((each for each in editions if isinstance(each, str) and each.isdigit()), "2015")
    command = f'rustfmt --edition={edition} <"$1" >"$TMPDIR/formatted" && cat "$TMPDIR/formatted" >"$1"'
    return Formatter("rustfmt", command, "rustfmt --version", packages=("rustfmt",))


EXPORTER = Exporter(_additions, own_tests.run_whole, _formatter, reverses=False)
