"""A crate becomes a package as it is. Its own lock file pins each dependency by version and hash."""

import re
from collections.abc import Collection, Mapping

from pytest_xrepotest.languages.kit.manifests import text_of
from pytest_xrepotest.languages.rust.installing import INSTALLER
from pytest_xrepotest.protocols import Files, Packaging
from pytest_xrepotest.store.trees import without

#: `cargo publish` gives each dependency and each target a table of its own.
_TABLE = re.compile(r"^(?=\[)", re.MULTILINE)


def _lay_out(own: Files, needed: Mapping[str, Files], absent: Collection[str]) -> Files:
    if needed:
        raise ValueError("a crate's dependencies come from its Cargo.lock, so it takes no `needs`")
    headings = ("[[bench]]", "[[example]]", *(f"dev-dependencies.{name}]" for name in absent))
    tables = _TABLE.split(text_of(own, ".", "Cargo.toml"))
    manifest = "".join(each for each in tables if not each.partition("\n")[0].endswith(headings))
    files = {**without(own, "benches", "examples", "Cargo.toml.orig"), "Cargo.toml": manifest.encode()}
    if "Cargo.lock" not in files and INSTALLER.projects(files, lambda folder: True):
        raise ValueError("it has dependencies, and no Cargo.lock that pins them")
    return files


PACKAGING = Packaging(_lay_out, toolchain_version="1.85.0")
