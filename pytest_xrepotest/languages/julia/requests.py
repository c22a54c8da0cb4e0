"""The lines that tell the driver what to do. Its `job.jl` reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_xrepotest.languages.julia.projects import Project
from pytest_xrepotest.protocols import Focal, Paths

#: Where XRepoTest has an agent write its test. `include` and `@__DIR__` start from there.
_TEST_FILE = "test/temp_xrepotest.jl"


@dataclass(frozen=True)
class Mode:
    """How much a run differs from a plain one."""

    compiler: bool = False
    #: The method has probes for coverage, and counts its steps.
    probes: bool = True
    #: The method notes the exceptions that leave it, which takes room on the stack.
    watched: bool = True


@dataclass(frozen=True)
class Request:
    #: `judge`, `control`, `viable`, `mutants` or `escapes`.
    action: str
    #: The answer, or for `viable` the methods to check.
    texts: Sequence[bytes]
    mode: Mode
    seed: int = 0
    #: The limits of the answer, or of each trial. Zero seconds are no limit.
    cpu_seconds: float = 0
    wall_seconds: float = 0
    steps: int = 0

    def line(self, paths: Paths, project: Project, focal: Focal) -> str:
        test_file = f"{paths.repo}/{focal.test_file}" if focal.test_file else f"{project.folder}/{_TEST_FILE}"
        switches = map(int, (focal.test_file is not None, self.mode.probes, self.mode.watched))
        fields = (self.action, f"{paths.repo}/{focal.path}", *focal.function.node.byte_range, test_file, *switches)
        limits = (self.seed, self.cpu_seconds, self.wall_seconds, self.steps)
        return ",".join(each.hex() for each in (*(str(field).encode() for field in fields + limits), *self.texts))


def method_text(version: Focal) -> bytes:
    return version.source[slice(*version.function.node.byte_range)]
