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
    #: The probe puts it in each of its records.
    key: int
    #: Options that link the probe, and choose the fastest linker at hand.
    options: tuple[str, ...]
    #: Further options for a test program, which make the probe its driver.
    test_options: tuple[str, ...]
    libraries: str
    measures_coverage: bool
    #: The folder of llvm-cov and llvm-profdata, which only tracing needs, where the toolchain has them.
    llvm: str | None

    @property
    def coverage_options(self) -> tuple[str, ...]:
        return ("-Cinstrument-coverage",) if self.measures_coverage else ()


def prepared(sandbox: Sandbox, invocation: Invocation, label: str, *, for_tracing: bool = False) -> Toolchain:
    """`label` tells this compiler's probe from another's."""
    paths, probe, key = sandbox.paths, f"probe_{secrets.token_hex(6)}", secrets.randbits(62)
    library, facts = f"{paths.tools}/libxrepotest_probe-{label}.rlib", f"{paths.stage}/toolchain"
    source = f"{paths.tools}/{'trace-probe.rs' if for_tracing else 'probe/lib.rs'}"
    command = shlex.join(["sh", f"{paths.tools}/prepare.sh", invocation.rustc, source, library, facts, probe])
    ours = {"XREPOTEST_REPORT": report_path(sandbox), "XREPOTEST_CHANNEL": paths.channel, "XREPOTEST_KEY": str(key)}
    done = sandbox.build(command, cwd=invocation.folder, env={**invocation.variables, **ours})
    if not done.ok:
        raise HarnessError(f"this Rust toolchain cannot build the entry probe:\n{done.output.strip()}")
    libraries, counting, llvm, wrapped, *linking = reports.decoded(sandbox.read(facts)).splitlines()
    options = (f"--extern={probe}={library}", f"-Ldependency={paths.tools}", "-Cstrip=debuginfo", *linking)
    wrapping = ",".join(f"--wrap={symbol},--undefined={symbol}" for symbol in wrapped.split())
    # The linker wraps only calls between objects, which optimizing them as one would hide from it.
    test_options = () if for_tracing else (f"-Clink-arg=-Wl,{wrapping}", f"-Clink-arg={library}", "-Clto=off")
    return Toolchain(probe, key, options, test_options, libraries, bool(counting), llvm or None)
