"""Starts the drivers that run a built test program."""

import shlex
from collections.abc import Sequence

from pytest_xrepotest.languages.rust.compiler import Crate
from pytest_xrepotest.protocols import Completed, Sandbox


def run_driver(
    sandbox: Sandbox, crate: Crate, program: str, answer: range, words: Sequence[str], timeout: float
) -> Completed:
    """`words` are a file in `drivers/` and its arguments. The folder and variables are those of `cargo test`."""
    variables = crate.invocation.test_variables
    search_path = filter(None, (variables.get("LD_LIBRARY_PATH"), crate.toolchain.libraries))
    variables |= {
        "LD_LIBRARY_PATH": ":".join(search_path),
        "XREPOTEST_PROGRAM": program,
        "XREPOTEST_OUT": sandbox.paths.out,
        "XREPOTEST_FILE": crate.spelling,
        "XREPOTEST_FIRST": str(answer[0]),
        "XREPOTEST_LAST": str(answer[-1]),
    }
    command = shlex.join(["exec", "sh", f"{sandbox.paths.tools}/{words[0]}", *words[1:]])
    return sandbox.run(command, timeout=timeout, cwd=crate.target.package_folder, env=variables)
