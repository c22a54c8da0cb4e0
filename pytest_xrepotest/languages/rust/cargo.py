"""Asks Cargo, once for each target, how it would build the tests. After that rustc is called directly."""

import json
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import table
from pytest_xrepotest.languages.rust.targets import Package, Target
from pytest_xrepotest.protocols import Completed, Sandbox
from pytest_xrepotest.store.jsonl import json_lines

_CAPTURE_MARK = "--cfg=xrepotest_capture"
# Where the output goes and what it looks like is ours to say.
_DROPPED_OPTIONS = ("--emit=", "--error-format=", "--json=", "--diagnostic-width=", _CAPTURE_MARK)
_DROPPED_PAIRS = ("--out-dir ", "-C incremental=", "-C extra-filename=")
# The job server ended with Cargo, and a sandbox gives each user its own name and home.
_DROPPED_VARIABLES = (
    *("CARGO_MAKEFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "XREPOTEST_CAPTURE", "XREPOTEST_OPTIONS"),
    *("HOME", "USER", "LOGNAME", "TMPDIR", "PWD", "OLDPWD", "_"),
)
_FOR_THE_BUILD = ("CARGO_CRATE_", "CARGO_PRIMARY_", "CARGO_BIN_", "CARGO_TARGET_", "CARGO_PROFILE_", "PATH")
# A layer brings its dependencies built, and Cargo goes by their time stamps. It also brings the manifests
# that lost a development dependency.
SEED_TARGET = (
    '[ -d "$CARGO_TARGET_DIR" ] || [ ! -d "${XREPOTEST_CARGO_TARGET:-}" ] || { '
    'cp -R --preserve=timestamps "$XREPOTEST_CARGO_TARGET" "$CARGO_TARGET_DIR"; '
    'tar -xmPf "$XREPOTEST_CARGO_MANIFESTS"; }'
)

CARGO_VARIABLES = {
    "CARGO_NET_OFFLINE": "true",
    "CARGO_TERM_COLOR": "never",
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "CARGO_PROFILE_TEST_DEBUG": "false",
}


@dataclass(frozen=True)
class Invocation:
    """How Cargo calls rustc."""

    folder: str
    variables: Mapping[str, str]
    rustc: str
    arguments: tuple[str, ...]

    @property
    def test_variables(self) -> dict[str, str]:
        """What `cargo test` also gives to the test program, such as a build script's and those under `[env]`."""
        return {name: value for name, value in self.variables.items() if not name.startswith(_FOR_THE_BUILD)}

    def path_of(self, spelling: str) -> str:
        """The absolute path of a file that rustc or libtest names."""
        return posixpath.normpath(posixpath.join(self.folder, spelling))


@dataclass(frozen=True)
class Program:
    """A built test program."""

    path: str
    target: Target
    invocation: Invocation
    #: The package's own programs, which an integration test may start.
    others: tuple[str, ...] = ()

    @property
    def objects(self) -> list[str]:
        """The options that make llvm-cov read those programs too."""
        return [f"--object={each}" for each in self.others]


class Cargo:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._packages: dict[str, list[Package]] = {}
        self._invocations: dict[Target, Invocation | str] = {}
        self._instrumented: dict[Target, Invocation] = {}
        self._record = f"{sandbox.paths.stage}/invocation"

    def package(self, file: str) -> Package:
        folder = posixpath.dirname(file)
        if folder not in self._packages:
            report = f"{self._sandbox.paths.stage}/metadata.json"
            command = f"cargo metadata --no-deps --format-version=1 >{shlex.quote(report)}"
            done = self._sandbox.build(command, cwd=folder, env=CARGO_VARIABLES)
            if not done.ok:
                raise HarnessError(f"Cargo cannot read the package of {file}:\n{done.output.strip()}")
            listed = json.loads(self._sandbox.read(report) or b"{}").get("packages", [])
            self._packages[folder] = [Package(each) for each in listed]
        owners = [
            package
            for package in self._packages[folder]
            if file.startswith(package.folder + "/") or any(each.root_file == file for each in package.targets)
        ]
        if not owners:
            raise HarnessError(f"{file} belongs to no Cargo package")
        return max(owners, key=lambda package: len(package.folder))

    def invocation(self, target: Target) -> Invocation | str:
        """Build the target's dependencies. Return Cargo's output if that fails."""
        if target not in self._invocations:
            done = self._cargo(target, shlex.join(["rustc", "--profile=test", *target.options, "--", _CAPTURE_MARK]))
            self._invocations[target] = self._recorded() or done.output
        return self._invocations[target]

    def program(self, target: Target, options: Sequence[str], test_options: Sequence[str] = ()) -> Program | str:
        """Have Cargo itself build a test program. Return its output if that fails.

        rustc gets `options` for each crate of the workspace, and `test_options` as well for a test program.
        Cargo does not see them, so they must never change.
        """
        paths = self._sandbox.paths
        listed, report = f"{paths.stage}/options", f"{paths.stage}/messages"
        for_tests = "\n".join([*options, *test_options]).encode()
        self._sandbox.write({listed: "\n".join(options).encode(), f"{listed}-for-tests": for_tests})
        variables = {
            "RUSTC_WORKSPACE_WRAPPER": f"{paths.tools}/instrument.sh",
            "XREPOTEST_OPTIONS": listed,
            # Build scripts and procedural macros are instrumented too, and must leave no profiles.
            "LLVM_PROFILE_FILE": "/dev/null",
        }
        words = ["test", "--no-run", "--message-format=json-render-diagnostics", *target.options]
        done = self._cargo(target, f"{shlex.join(words)} >{shlex.quote(report)}", variables)
        if recorded := self._recorded():
            self._instrumented[target] = recorded
        built = [each for each in map(table, json_lines(self._sandbox.read(report))) if each.get("executable")]
        tests = [each["executable"] for each in built if table(each, "profile").get("test")]
        if not done.ok or not tests or target not in self._instrumented:
            return done.output
        others = tuple(each["executable"] for each in built if each["executable"] not in tests)
        return Program(tests[0], target, self._instrumented[target], others)

    def _cargo(self, target: Target, arguments: str, more: Mapping[str, str] | None = None) -> Completed:
        tools = self._sandbox.paths.tools
        variables = {
            **CARGO_VARIABLES,
            # Tests may need what build scripts made, and no model's answer is ever built here.
            "CARGO_TARGET_DIR": f"{tools}/target",
            "CARGO_INCREMENTAL": "0",
            "RUSTC_WRAPPER": f"{tools}/capture.sh",
            "XREPOTEST_CAPTURE": self._record,
            **(more or {}),
        }
        # A crate often builds with an older compiler than it asks for.
        cargo = "cargo --quiet " + arguments.replace(" ", " --ignore-rust-version ", 1)
        prepare = f'{SEED_TARGET}; rm -f "$XREPOTEST_CAPTURE"; chmod +x {shlex.quote(tools)}/*.sh'
        return self._sandbox.build(f"{prepare}; {cargo}", cwd=target.package_folder, env=variables)

    def _recorded(self) -> Invocation | None:
        record = self._sandbox.read(self._record)
        return parse_invocation(record.decode(errors="replace")) if record else None


def parse_invocation(record: str) -> Invocation:
    """Reads what `drivers/record.sh` wrote."""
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
