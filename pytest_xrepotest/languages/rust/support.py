"""What a test of a Rust package has around it."""

import re
import shlex

from pytest_xrepotest.languages.rust import cases, helpers
from pytest_xrepotest.languages.rust.cargo import CARGO_VARIABLES, SEED_TARGET
from pytest_xrepotest.languages.rust.targets import outermost
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

_TREE = "cargo tree --quiet --workspace --edges=dev --depth=1 --prefix=depth --no-dedupe"


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    version = re.search(r"rustc ([0-9]+\.[0-9]+)", sandbox.build("rustc --version").output)
    steps = (f"(cd {shlex.quote(f'./{each}')} && {_TREE})" for each in outermost(files))
    variables = {**CARGO_VARIABLES, "CARGO_TARGET_DIR": f"{sandbox.paths.tools}/target"}
    tree = sandbox.build("\n".join([SEED_TARGET, *steps]), env=variables).output
    return Inventory(version[1] if version else "", libraries_in(tree))


def libraries_in(tree: str) -> tuple[str, ...]:
    """From `cargo tree`. A package can use only its own development dependencies, so each says whose it is."""
    users: dict[str, list[str]] = {}
    packages: list[str] = []
    for depth, name, version in re.findall(r"^([01])(\S+) v([0-9]+\.[0-9]+)", tree, re.MULTILINE):
        if depth == "0":
            packages.append(name)
        else:
            users.setdefault(f"{name} {version}", []).extend(packages[-1:])
    return tuple(each if names == packages else f"{each} (in {' and '.join(names)})" for each, names in users.items())


SUPPORT = Support(cases.without_cases, helpers.named, _inventory)
