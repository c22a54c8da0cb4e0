"""The benchmarks `suite` and `suite-code`: from a command-line tool's specification, its tests or the tool."""

from pathlib import Path

from pytest_xrepotest.benchmarks import BenchmarkSpec
from pytest_xrepotest.benchmarks.suite.options import TRIALS, SuiteOptions

TEMPLATES = Path(__file__).with_name("templates")


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    for_tests = {"mutation": True, "reference_trials": TRIALS, "timeout": 3600.0}
    return {
        "suite": BenchmarkSpec(f"{__name__}.tests:SuiteBenchmark", SuiteOptions, for_tests),
        "suite-code": BenchmarkSpec(f"{__name__}.code:ToolBenchmark", SuiteOptions, {"timeout": 3600.0}),
    }
