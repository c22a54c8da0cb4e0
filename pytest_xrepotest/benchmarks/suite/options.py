"""The options of `suite` and `suite-code`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group, Limits, Options, option, parsers

if TYPE_CHECKING:
    from pytest_xrepotest.settings import Settings

TRIALS = 3
HUB = "hf://"
PUBLISHED_TAG = "task_cleanroom"


def _dataset(what: str, name: str) -> Any:
    def parse(given: str, base: Path) -> str:
        return given if given.startswith(HUB) else parsers.path(given, base)

    described = f"TestSuiteBench's {what}: a folder, or {HUB}REPO[@REVISION]"
    return option(f"{HUB}eth-sri/{name}", "PLACE", described, Group.BENCHMARK, parse=parse)


def _skip_list(what: str) -> Any:
    def parse(given: str, base: Path) -> str:
        return given if given == "off" else parsers.path(given, base)

    described = f"a list of TestSuiteBench's {what} that do not count, a folder with one for each task, or off"
    return option(None, "PATH", described, Group.BENCHMARK, parse=parse, default_text="the checkout's")


class SuiteOptions(Options):
    reference_trials: Annotated[int, Limits(ge=1, le=100)] | None = option(
        None, "N", "runs of a suite on the unchanged tool", default_text=str(TRIALS)
    )
    mutant_workers: Annotated[int, Limits(ge=1, le=256)] = option(
        1, "N", "containers for one task's mutants, in each xdist worker", decisive=False
    )
    with_binary: bool = option(False, "", "let an agent run the tool, which it cannot read", Group.AGENTS)
    ground_truth_dir: str = _dataset("tools", "tsb-reference_impl")
    reference_tests_dir: str = _dataset("reference tests", "tsb-reference_tests")
    mutants_dir: str = _dataset("mutants", "tsb-mutants")
    skipped_tests: str | None = _skip_list("tests")
    skipped_mutants: str | None = _skip_list("mutants")
    image_tag: Annotated[str, Limits(pattern=r"^\w[\w.-]*$")] = option(
        PUBLISHED_TAG, "TAG", "the tag of TestSuiteBench's images", Group.BENCHMARK
    )

    @property
    def trials(self) -> int:
        return self.reference_trials or TRIALS

    def check(self, settings: "Settings") -> None:
        if self.with_binary and not (settings.model.startswith("agent:") and settings.benchmark.startswith("suite")):
            raise UsageError("--xrepotest-with-binary is for an agent in the benchmark suite or suite-code")
