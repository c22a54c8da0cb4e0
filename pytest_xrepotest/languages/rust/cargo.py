"""Asks Cargo, once for each target, how it would build the tests. After that rustc is called directly."""

import json
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Sandbox

_CAPTURE_MARK = "--cfg=xrepotest_capture"
_SELECTORS = {"bin": "--bin", "example": "--example", "test": "--test", "bench": "--bench"}
# Where the output goes and what it looks like is ours to say.
_DROPPED_OPTIONS = ("--emit=", "--error-format=", "--json=", "--diagnostic-width=", _CAPTURE_MARK)
_DROPPED_PAIRS = ("--out-dir ", "-C incremental=", "-C extra-filename=")
# The job server ended with Cargo, and a sandbox gives each user its own home.
_DROPPED_VARIABLES = ("CARGO_MAKEFLAGS", "RUSTC_WRAPPER", "XREPOTEST_CAPTURE", "HOME", "TMPDIR", "PWD", "OLDPWD", "_")
# A layer brings its dependencies built. Cargo goes by their time stamps.
SEED_TARGET = (
    '[ -d "$CARGO_TARGET_DIR" ] || [ ! -d "${XREPOTEST_CARGO_TARGET:-}" ] || '
    'cp -R --preserve=timestamps "$XREPOTEST_CARGO_TARGET" "$CARGO_TARGET_DIR"'
)

CARGO_VARIABLES = {
    "CARGO_NET_OFFLINE": "true",
    "CARGO_TERM_COLOR": "never",
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "CARGO_PROFILE_TEST_DEBUG": "false",
}


@dataclass(frozen=True)
class Target:
    """One crate of a package, with one choice of features."""

    package_folder: str
    root_file: str
    #: Cargo's options that choose the crate and the features.
    options: tuple[str, ...]


@dataclass(frozen=True)
class Invocation:
    """How Cargo calls rustc."""

    folder: str
    variables: Mapping[str, str]
    rustc: str
    arguments: tuple[str, ...]

    @property
    def test_variables(self) -> dict[str, str]:
        """What `cargo test` also gives to the test program."""
        wanted = ("CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR", "LD_LIBRARY_PATH")
        return {name: value for name, value in self.variables.items() if name.startswith(wanted) or name == "CARGO"}


class Cargo:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._packages: dict[str, list[Any]] = {}
        self._invocations: dict[Target, Invocation | str] = {}

    def targets(self, file: str, features: Sequence[str]) -> Iterator[Target]:
        """Those that may hold a file, likeliest first. `features` are the ones that it seems to need."""
        package = self._package(file)
        folder = posixpath.dirname(package["manifest_path"])
        crates = [crate for crate in package["targets"] if crate["kind"] != ["custom-build"]]
        roots = [crate for crate in crates if posixpath.normpath(crate["src_path"]) == file]
        near = [crate for crate in crates if file.startswith(posixpath.dirname(crate["src_path"]) + "/")]
        crates = sorted(roots or near or crates, key=lambda crate: (crate["kind"][0] in _SELECTORS, crate["kind"]))
        known = package["features"]
        named = [feature for feature in features if feature in known]
        choices: list[tuple[str, ...]] = [(), *([(f"--features={','.join(named)}",)] if named else [])]
        if known:
            # Features are often named after the module that they switch on.
            modules = file.removeprefix(folder).removesuffix(".rs").split("/")
            singles = sorted(known.keys() - {"default"}, key=lambda name: (name != "full", name not in modules, name))
            likely = sum(name == "full" or name in modules for name in singles)
            each = [(f"--features={name}",) for name in singles]
            choices += [*each[:likely], ("--all-features",), *each[likely:], ("--no-default-features",)]
        for choice in dict.fromkeys(choices):
            for crate in crates:
                selector = _SELECTORS.get(crate["kind"][0])
                required = (f"--features={name}" for name in crate.get("required-features", ()))
                options = (f"{selector}={crate['name']}" if selector else "--lib", *required, *choice)
                yield Target(folder, posixpath.normpath(crate["src_path"]), options)

    def invocation(self, target: Target) -> Invocation | str:
        """Build the target's dependencies. Return Cargo's output if that fails."""
        if target not in self._invocations:
            self._invocations[target] = self._capture(target)
        return self._invocations[target]

    def _package(self, file: str) -> Any:
        folder = posixpath.dirname(file)
        if folder not in self._packages:
            report = f"{self._sandbox.paths.stage}/metadata.json"
            command = f"cargo metadata --no-deps --format-version=1 >{shlex.quote(report)}"
            done = self._sandbox.build(command, cwd=folder, env=CARGO_VARIABLES)
            if not done.ok:
                raise HarnessError(f"Cargo cannot read the package of {file}:\n{done.output.strip()}")
            self._packages[folder] = json.loads(self._sandbox.read(report) or b"{}").get("packages", [])
        owners = [
            package
            for package in self._packages[folder]
            if file.startswith(posixpath.dirname(package["manifest_path"]) + "/")
            or any(posixpath.normpath(crate["src_path"]) == file for crate in package["targets"])
        ]
        if not owners:
            raise HarnessError(f"{file} belongs to no Cargo package")
        return max(owners, key=lambda package: len(package["manifest_path"]))

    def _capture(self, target: Target) -> Invocation | str:
        paths = self._sandbox.paths
        record = f"{paths.stage}/invocation"
        variables = {
            **CARGO_VARIABLES,
            # Tests may need what build scripts made, and no answer is ever built here.
            "CARGO_TARGET_DIR": f"{paths.tools}/target",
            "CARGO_INCREMENTAL": "0",
            "RUSTC_WRAPPER": f"{paths.tools}/capture.sh",
            "XREPOTEST_CAPTURE": record,
        }
        cargo = shlex.join(["cargo", "rustc", "--quiet", "--profile=test", *target.options, "--", _CAPTURE_MARK])
        command = f'{SEED_TARGET}; rm -f "$XREPOTEST_CAPTURE"; chmod +x "$RUSTC_WRAPPER"; {cargo}'
        done = self._sandbox.build(command, cwd=target.package_folder, env=variables)
        captured = self._sandbox.read(record)
        return parse_invocation(captured.decode(errors="replace")) if captured else done.output


def parse_invocation(record: str) -> Invocation:
    """From what `drivers/capture.sh` wrote."""
    folder, *words = record.split("\0")[:-1]
    divide = words.index("")
    pairs = (word.partition("=") for word in words[:divide])
    variables = {name: value for name, _, value in pairs if name not in _DROPPED_VARIABLES}
    rustc, *given = words[divide + 1 :]
    arguments: list[str] = []
    for word in given:
        if arguments and f"{arguments[-1]} {word}".startswith(_DROPPED_PAIRS):
            arguments.pop()
        elif not word.startswith(_DROPPED_OPTIONS):
            arguments.append(word)
    # A target with `harness = false` has no `--test`.
    return Invocation(folder, variables, rustc, (*arguments, *(() if "--test" in arguments else ("--test",))))
