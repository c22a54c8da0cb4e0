"""Makes a sandbox ready for a person or an agent to run a test in, with the language's own tool."""

import shlex

from pytest_xrepotest.protocols import Language, Placement, Sandbox
from pytest_xrepotest.store.archives import pack_files


def provide_runner(sandbox: Sandbox, language: Language, placed: Placement) -> str:
    """Add the command `run-answer`. Return the shell commands that put it and the toolchain at hand."""
    folder, programs = shlex.quote(f"{sandbox.paths.repo}/{placed.folder}"), f"{sandbox.paths.tools}/bin"
    script = f"#!/bin/sh\ncd {folder} && {{ {placed.command or 'false'}; }}\n"
    sandbox.unpack(pack_files({"run-answer": script.encode()}, mode=0o755), programs)
    return f'export PATH="$PATH:{programs}"\n{toolchain_setup(language)}'


def toolchain_setup(language: Language) -> str:
    # A login shell starts from the system's path.
    return f"{language.shell_setup}\necho \"export PATH='$PATH'\" >~/.profile\n"
