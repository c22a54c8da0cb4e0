"""R2E's two jobs: tests that compare a function with its original, and code that such tests judge."""

from pathlib import Path

from pytest_xrepotest.benchmarks import BenchmarkSpec

TEMPLATES = Path(__file__).with_name("templates")


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    shared = {"lang": ("python",), "mode": "sliced"}
    for_tests = {**shared, "repair": 2, "min_branch_coverage": 80.0, "min_valid": 80.0}
    return {
        "equivalence": BenchmarkSpec(f"{__name__}.tests:EquivalenceBenchmark", defaults=for_tests),
        "equivalence-code": BenchmarkSpec(f"{__name__}.code:CodeBenchmark", defaults=shared),
    }
