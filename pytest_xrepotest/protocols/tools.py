"""How a language builds a command-line tool, with all its mutants in one program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.protocols.judging import Focal, Mutant

#: Stands once in such a program. With a mutant's id in place of the zeros, the program is that mutant.
SWITCH = b"xrepotest-switch:0000000000"
#: Functions with their mutants. Each id is ten hexadecimal digits.
Mutated = Sequence[tuple[Focal, Sequence[Mutant]]]


@dataclass(frozen=True)
class ToolBuilder:
    #: The file at the top of a tool's source.
    manifest: str
    #: Has three scripts, which run there offline. `compile.sh` makes `./executable` of the program that `$PROGRAM`
    #: names, if any. `switched.sh` does so for what `switched` gave. `vendor.sh` copies the dependencies in.
    scripts: Path
    #: The new and changed files that put mutants of one file's functions behind the switch, by their path.
    switched: Callable[[Mutated], Mapping[str, bytes]]
    can_switch: Callable[[Focal], bool] = lambda focal: True
    #: Shell commands to run before any build of a tool, by any user.
    shell_setup: str = ""
