"""The process that `Pkg.test` starts, in the environment that it made during the install.

`Pkg.test` itself would need the registry. Julia reports only failures, so a test has passed if the run came to its
end and no failure names one of its lines.
"""

import re
import shlex
from collections.abc import Iterator, Sequence

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.languages.julia.cases import TestFiles
from pytest_xrepotest.languages.julia.installing import kept_environment
from pytest_xrepotest.languages.julia.tracing import units_of

_END = "runtests.jl came to its end"
# Inside a test set, one that fails does not end the run.
_CODE = f'import Test; Test.@testset "all" begin Base.include(Main, "runtests.jl"); println("{_END}") end'
#: With its stack trace, whose lines are set in.
_FAILURE = re.compile(r"(?:Test Failed|Error During Test) at .*(?:\n(?:[ \t].*|Stacktrace:)?$)*", re.MULTILINE)


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    kept = kept_environment(checkout.root)
    project = kept if checkout.read(f"{kept}/Project.toml") else checkout.root
    julia = ["julia", "--color=no", "--check-bounds=yes", "--depwarn=yes", f"--project={project}", "--eval", _CODE]
    output = checkout.run(shlex.join(julia), "test")
    failures, tests = "\n".join(_FAILURE.findall(output)), TestFiles(checkout.files)
    for test in traced:
        unit = units_of(tests, test.file)[test.name]
        rows = (int(line) - 1 for line in re.findall(rf"/{re.escape(test.file)}:(\d+)", failures))
        if any(unit.start_point.row <= row <= unit.end_point.row for row in rows):
            yield test._replace(status="failed")
        elif _END in output.splitlines() and test.status != "skipped":
            yield test._replace(status="passed")
