"""Finds the crate that holds a focal function, and builds its tests."""

import posixpath
import re
import secrets
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.rust import placement, reports, syntax
from pytest_xrepotest.languages.rust.cargo import Cargo, Invocation, Target
from pytest_xrepotest.languages.syntax import ancestors
from pytest_xrepotest.protocols import Focal, Sandbox
from pytest_xrepotest.store.digests import digest

_MARK = "xrepotest reached the focal function"
_LOG_CHARACTERS = 64 * 1024


@dataclass(frozen=True)
class Toolchain:
    #: The name of the probe's crate. It is random, so that no answer can call it.
    probe: str
    #: Options that link the probe, and choose the fastest linker at hand.
    options: tuple[str, ...]
    libraries: str
    #: The folder of llvm-cov and llvm-profdata, where the toolchain has them.
    llvm: str | None


@dataclass(frozen=True)
class Crate:
    """A target in which the focal function is compiled."""

    target: Target
    invocation: Invocation
    toolchain: Toolchain
    #: The focal file: its absolute path, and its name as rustc and libtest spell it.
    file: str
    spelling: str
    #: Other files to write before a build.
    overrides: Mapping[str, bytes]


@dataclass(frozen=True)
class Build:
    ok: bool
    errors: Sequence[reports.Diagnostic]
    log: str


class Compiler:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._cargo = Cargo(sandbox)
        self._crates: dict[tuple[str, ...], Crate] = {}
        self._toolchains: dict[str, Toolchain] = {}
        self.program = f"{sandbox.paths.stage}/tests"

    def crate_of(self, focal: Focal) -> Crate:
        node = focal.function.node
        marks = (mark for holder in (node, *ancestors(node)) for mark in syntax.attributes(holder))
        conditions = [mark for mark in marks if "cfg" in mark]
        key = (focal.path, *conditions)
        if key not in self._crates:
            self._crates[key] = self._find_crate(focal, re.findall(r'feature\s*=\s*"([^"]+)"', "".join(conditions)))
        return self._crates[key]

    def link(self, crate: Crate, source: bytes, *, coverage: bool) -> Build:
        """Build `self.program`, with `source` as the focal file."""
        options = ["-Cinstrument-coverage"] if coverage and crate.toolchain.llvm else []
        return self._build(crate, source, options, ["-o", self.program])

    def check(self, crate: Crate, source: bytes) -> Build:
        # Unlike `cargo check`, this also runs the lints that refuse a certain overflow or division by zero.
        options = ["--emit=obj", "-Zno-codegen"]
        return self._build(crate, source, options, ["--out-dir", self._sandbox.paths.stage], {"RUSTC_BOOTSTRAP": "1"})

    def _build(
        self, crate: Crate, source: bytes, mode: list[str], output: list[str], env: Mapping[str, str] | None = None
    ) -> Build:
        self._sandbox.write({**crate.overrides, crate.file: source})
        incremental = f"{self._sandbox.paths.cache}/incremental/{digest(crate.invocation.arguments, mode)[:12]}"
        options = [*mode, *output, *crate.toolchain.options, f"-Cincremental={incremental}"]
        return self._rustc(crate.invocation, options, env)

    def _rustc(self, invocation: Invocation, options: list[str], env: Mapping[str, str] | None = None) -> Build:
        report = f"{self._sandbox.paths.stage}/diagnostics.json"
        words = [invocation.rustc, *invocation.arguments, *options, "-Awarnings", "-Aunused", "--error-format=json"]
        # Through a file, since the arguments of a large crate can outgrow a shell command.
        listed = f"{self._sandbox.paths.stage}/arguments"
        self._sandbox.write({listed: "\n".join(words[1:]).encode()})
        command = f"exec {shlex.join([words[0], f'@{listed}'])} 2>{shlex.quote(report)}"
        done = self._sandbox.build(command, cwd=invocation.folder, env={**invocation.variables, **(env or {})})
        if done.ok:
            return Build(True, (), "")
        stream = reports.decoded(self._sandbox.read(report))
        errors = reports.errors(stream)
        log = "".join(error.rendered for error in errors) or stream + done.output
        return Build(False, errors, log[:_LOG_CHARACTERS] + "\nthe build ran over its time limit" * done.timed_out)

    def _find_crate(self, focal: Focal, features: list[str]) -> Crate:
        """A build that leaves the function out would seem to succeed, so plant an error and see who reports it."""
        file = posixpath.normpath(f"{self._sandbox.paths.repo}/{focal.path}")
        body = syntax.body_of(focal.function.node)
        marked = syntax.spliced(
            focal.source, [(body.start_byte, body.end_byte, b'{ compile_error!("%s") }' % _MARK.encode())]
        )
        complaint = ""
        for target in self._cargo.targets(file, features):
            invocation = self._cargo.invocation(target)
            if isinstance(invocation, str):
                complaint = complaint or invocation
                continue
            self._sandbox.write({file: marked})
            expanded = self._rustc(
                invocation, ["--emit=dep-info", "--out-dir", self._sandbox.paths.stage, "--cap-lints=allow"]
            )
            self._sandbox.write({file: focal.source})
            ours = [error for error in expanded.errors if error.message == _MARK and error.places]
            others = [error.rendered for error in expanded.errors if error.places and error not in ours]
            if ours and not others:
                overrides = {} if target.root_file == file else self._lenient_root(target.root_file)
                return Crate(target, invocation, self._toolchain(invocation), file, ours[0].places[0][0], overrides)
            complaint = complaint or ("".join(others) if ours else expanded.log)
        why = complaint.strip()[:4000] or "no target compiles it, with any feature"
        raise HarnessError(f"cannot build {focal.function.name} in {focal.path}, even without a test:\n{why}")

    def _lenient_root(self, root_file: str) -> dict[str, bytes]:
        source = self._sandbox.read(root_file) or b""
        splices = placement.allow_warnings(syntax.parse(source))
        return {root_file: syntax.spliced(source, splices)} if splices else {}

    def _toolchain(self, invocation: Invocation) -> Toolchain:
        key = digest(invocation.rustc, invocation.variables.get("RUSTUP_TOOLCHAIN", ""))[:12]
        if key not in self._toolchains:
            paths = self._sandbox.paths
            library, facts = f"{paths.tools}/libprobe-{key}.rlib", f"{paths.stage}/toolchain"
            command = shlex.join(["sh", f"{paths.tools}/prepare.sh", invocation.rustc, library, facts])
            variables = {**invocation.variables, "XREPOTEST_NOTES": f"{paths.out}/notes"}
            done = self._sandbox.build(command, cwd=invocation.folder, env=variables)
            if not done.ok:
                raise HarnessError(f"this Rust toolchain cannot build the entry probe:\n{done.output.strip()}")
            libraries, llvm, *linking = reports.decoded(self._sandbox.read(facts)).splitlines()
            probe = f"probe_{secrets.token_hex(6)}"
            options = (f"--extern={probe}={library}", "-Cstrip=debuginfo", *linking)
            self._toolchains[key] = Toolchain(probe, options, libraries, llvm or None)
        return self._toolchains[key]
