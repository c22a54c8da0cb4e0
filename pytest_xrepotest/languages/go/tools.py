"""Builds a command-line tool with the go command."""

import posixpath
from pathlib import Path

from pytest_xrepotest.languages.go import mutation, syntax
from pytest_xrepotest.languages.go.command import SHELL_SETUP
from pytest_xrepotest.languages.kit.syntax import spliced
from pytest_xrepotest.protocols import Mutated, ToolBuilder

_SCRIPTS = Path(__file__).with_name("tool")


def _switched(functions: Mutated) -> dict[str, bytes]:
    changed = (
        (focal.function.node.start_byte, focal.function.node.end_byte, mutation.with_switch(focal, own, "xrepotest"))
        for focal, own in functions
    )
    file = functions[0][0]
    package = f"package {syntax.package_name(syntax.parse(file.source))}\n\n".encode()
    switch = posixpath.join(posixpath.dirname(file.path), "xrepotest_switch.go")
    return {file.path: spliced(file.source, changed), switch: package + (_SCRIPTS / "switch.go.in").read_bytes()}


BUILDER = ToolBuilder(manifest="go.mod", scripts=_SCRIPTS, switched=_switched, shell_setup=SHELL_SETUP)
