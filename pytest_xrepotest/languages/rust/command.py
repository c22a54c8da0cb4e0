"""Starts the drivers that run a built test program."""

import shlex
from collections.abc import Sequence

from pytest_xrepotest.languages.rust import reports
from pytest_xrepotest.languages.rust.cargo import Program
from pytest_xrepotest.languages.rust.compiler import Crate
from pytest_xrepotest.languages.rust.toolchain import Toolchain
from pytest_xrepotest.protocols import Completed, Sandbox


def run_driver(
    sandbox: Sandbox, crate: Crate, program: Program, answer: range, words: Sequence[str], timeout: float
) -> Completed:
    """`words` are a file in `drivers/` and its arguments. The folder and variables are those of `cargo test`."""
    foreign = f"{sandbox.paths.stage}/foreign" if crate.foreign else "/dev/null"
    if crate.foreign:
        sandbox.write({foreign: "\n".join(crate.foreign).encode()})
    variables = {
        **variables_for(program, crate.toolchain),
        "XREPOTEST_PROGRAM": program.path,
        "XREPOTEST_OUT": sandbox.paths.out,
        "XREPOTEST_FOREIGN": foreign,
        "XREPOTEST_FILE": crate.spelling,
        "XREPOTEST_FIRST": str(answer.start),
        "XREPOTEST_LAST": str(answer.stop - 1),
    }
    command = shlex.join(["exec", "sh", f"{sandbox.paths.tools}/{words[0]}", *words[1:]])
    return sandbox.run(command, timeout=timeout, cwd=program.target.package_folder, env=variables)


def variables_for(program: Program, toolchain: Toolchain) -> dict[str, str]:
    variables = program.invocation.test_variables
    search_path = filter(None, (variables.get("LD_LIBRARY_PATH"), toolchain.libraries))
    return {**variables, "LD_LIBRARY_PATH": ":".join(search_path)}


def selected(sandbox: Sandbox) -> list[str] | None:
    """The tests that the latest driver chose. None if the program did not list its tests."""
    listed = reports.decoded(sandbox.read(f"{sandbox.paths.out}/names"))
    return listed.replace("\0", "").split() if listed else None
