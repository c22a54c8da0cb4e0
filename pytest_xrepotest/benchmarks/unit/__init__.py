"""The `unit` benchmark: write a unit test for one function."""

from pathlib import Path

from pytest_xrepotest.benchmarks import BenchmarkSpec
from pytest_xrepotest.benchmarks.unit.options import UnitOptions

TEMPLATES = Path(__file__).with_name("templates")


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    return {
        "unit": BenchmarkSpec(f"{__name__}.benchmark:UnitBenchmark", UnitOptions, pytest_defaults={"mutation": True})
    }
