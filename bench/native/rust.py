"""`cargo test` in each package, and then with all features for the tests that only exist with more of them."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.languages.kit.manifests import inside, table_of
from pytest_xrepotest.languages.rust.cases import Cases
from pytest_xrepotest.languages.rust.targets import manifest_folders
from pytest_xrepotest.store.jsonl import json_lines

_TEST = "CARGO_NET_OFFLINE=true cargo test --tests --no-fail-fast --ignore-rust-version"
_PROGRAM = re.compile(r"^ +Running (?:unittests )?(\S+) \((\S+)\)$", re.MULTILINE)
_RESULT = re.compile(r"^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    cases = Cases(checkout.files)
    # The manifests without those development dependencies that could not be installed.
    checkout.run('[ -z "$XREPOTEST_CARGO_MANIFESTS" ] || tar -xmPf "$XREPOTEST_CARGO_MANIFESTS"')
    for folder in manifest_folders(checkout.files):
        if "package" in (manifest := table_of(checkout.files, folder, "Cargo.toml")):
            usual = dict(_run(checkout, cases, folder, _TEST))
            wide = dict(_run(checkout, cases, folder, f"{_TEST} --all-features")) if "features" in manifest else {}
            yield from (wide | usual).values()


def _run(checkout: Checkout, cases: Cases, folder: str, command: str) -> Iterator[tuple[tuple[str, str], OwnTest]]:
    fields = _PROGRAM.split(checkout.run(command, folder))[1:]
    workspace = posixpath.dirname(checkout.run("cargo locate-project --workspace --message-format=plain", folder))
    for root, program, output in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        listing = checkout.run(f"RUSTC_BOOTSTRAP=1 {program} --list -Zunstable-options --format=json", folder)
        places = {each.get("name"): each for each in json_lines(listing.encode())}
        for name, result in _RESULT.findall(output):
            if place := places.get(name):
                file = posixpath.relpath(posixpath.join(workspace, place["source_path"]), checkout.root)
                case = cases.making(inside(folder, root), name, file, place["start_line"]) or (file, name)
                yield (root, name), OwnTest(*case, _STATUSES[result])
