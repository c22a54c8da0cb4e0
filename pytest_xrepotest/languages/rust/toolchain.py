"""Builds the probe, and finds the tools that come with a compiler."""

import secrets
import shlex
from dataclasses import dataclass

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.reports import report_path
from pytest_xrepotest.languages.rust import reports
from pytest_xrepotest.languages.rust.cargo import Invocation
from pytest_xrepotest.protocols import Sandbox


@dataclass(frozen=True)
class Toolchain:
    #: The name of the probe's crate. It is random, so that no answer can call it.
    probe: str
    #: Options that link the probe, and choose the fastest linker at hand.
    options: tuple[str, ...]
    libraries: str
    #: The folder of llvm-cov and llvm-profdata, where the toolchain has them.
    llvm: str | None

    @property
    def coverage_options(self) -> tuple[str, ...]:
        return ("-Cinstrument-coverage",) if self.llvm else ()


def prepared(sandbox: Sandbox, invocation: Invocation, label: str) -> Toolchain:
    """`label` tells this compiler's probe from another's."""
    paths = sandbox.paths
    library, facts = f"{paths.tools}/libxrepotest_probe-{label}.rlib", f"{paths.stage}/toolchain"
    command = shlex.join(["sh", f"{paths.tools}/prepare.sh", invocation.rustc, library, facts])
    variables = {**invocation.variables, "XREPOTEST_REPORT": report_path(sandbox)}
    done = sandbox.build(command, cwd=invocation.folder, env=variables)
    if not done.ok:
        raise HarnessError(f"this Rust toolchain cannot build the entry probe:\n{done.output.strip()}")
    libraries, llvm, *linking = reports.decoded(sandbox.read(facts)).splitlines()
    probe = f"probe_{secrets.token_hex(6)}"
    options = (f"--extern={probe}={library}", f"-Ldependency={paths.tools}", "-Cstrip=debuginfo", *linking)
    return Toolchain(probe, options, libraries, llvm or None)
