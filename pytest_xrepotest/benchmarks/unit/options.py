"""The options of `unit`."""

from typing import TYPE_CHECKING

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Options, option

if TYPE_CHECKING:
    from pytest_xrepotest.settings import Settings


class UnitOptions(Options):
    # It is added to a finished verdict, so runs with and without it share their cached verdicts.
    gain: bool = option(
        False,
        "",
        "also measure what each test adds to the repository's own tests",
        page="gain.md",
        decisive=False,
        implies="mutation",
    )

    def check(self, settings: "Settings") -> None:
        if settings.min_gain and not self.gain:
            raise UsageError("--xrepotest-min-gain needs --xrepotest-gain")
        if self.gain and settings.benchmark != "unit":
            raise UsageError(f"--xrepotest-gain is for the benchmark unit, not for {settings.benchmark}")
        if self.gain and settings.mutation_tool:
            raise UsageError("--xrepotest-gain needs the built-in mutants, so leave out --xrepotest-mutation-tool")
