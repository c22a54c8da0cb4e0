"""Adds a test to a Go package, as its authors would."""

import posixpath
import re
from collections.abc import Iterator

from pytest_xrepotest.languages.go import own_tests
from pytest_xrepotest.languages.go.constraints import gate_of, likely, names_a_platform
from pytest_xrepotest.languages.go.modules import import_path
from pytest_xrepotest.languages.go.placement import test_names, without_clashes
from pytest_xrepotest.languages.kit.exporting import free_label, names_in
from pytest_xrepotest.languages.kit.manifests import inside
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter

_GOFMT = Formatter("gofmt", 'gofmt -w "$1"', "command -v gofmt")


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    folder = posixpath.dirname(focal.path) or "."
    gate, taken = gate_of(posixpath.basename(focal.path), focal.source), set(map(str.lower, names_in(files, folder)))
    sources, placed = without_clashes(files, focal, code), {}
    for source in sources:
        free = free_label(label, lambda each: f"{each}_test.go" in taken or names_a_platform(f"{each}_test.go"))
        taken.add(f"{free}_test.go")
        is_gated = not gate or re.search(rb"^//go:build ", source, re.MULTILINE)
        placed[inside(folder, f"{free}_test.go")] = source if is_gated else f"//go:build {gate}\n\n".encode() + source
    tests = rf"^{re.escape(import_path(files, focal.path))}::({'|'.join(test_names(sources))})(/|$)"
    build = likely(focal.source)
    yield Addition(placed, tests, options=tuple(build.command("test")) if build.tags or build.without_cgo else ())


EXPORTER = Exporter(_additions, own_tests.run, lambda files, path: _GOFMT, reverses=False)
