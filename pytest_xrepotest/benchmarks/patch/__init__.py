"""The `patch` benchmark: resolve an issue, so that the tests which the real fix turned green pass."""

from pathlib import Path

from pytest_xrepotest.benchmarks import BenchmarkSpec

TEMPLATES = Path(__file__).with_name("templates")


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    return {"patch": BenchmarkSpec(f"{__name__}.benchmark:PatchBenchmark", defaults={"timeout": 900.0})}
