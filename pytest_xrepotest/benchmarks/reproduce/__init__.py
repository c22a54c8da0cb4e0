"""The `reproduce` benchmark: write tests that fail before a real fix and pass after it."""

from pathlib import Path

from pytest_xrepotest.benchmarks import BenchmarkSpec

TEMPLATES = Path(__file__).with_name("templates")


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    defaults = {"timeout": 900.0, "reruns": 2}
    return {"reproduce": BenchmarkSpec(f"{__name__}.benchmark:ReproduceBenchmark", defaults=defaults)}
