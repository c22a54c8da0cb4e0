"""What is asked of a model, and how its answer is judged."""

import importlib

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.settings import Judging

__all__ = ["Benchmark", "benchmark_for", "benchmark_named"]

# A run imports only its own.
_BENCHMARKS = {
    "unit": ("unit", "UnitBenchmark"),
    "equivalence": ("equivalence", "HarnessBenchmark"),
    "equivalence-code": ("equivalence", "CodeBenchmark"),
    "suite": ("suite", "SuiteBenchmark"),
    "suite-code": ("suite", "ToolBenchmark"),
    "patch": ("patch", "PatchBenchmark"),
}


def benchmark_named(name: str) -> type[Benchmark]:
    if name not in _BENCHMARKS:
        raise UsageError(f"unknown benchmark {name!r}; choose from {', '.join(_BENCHMARKS)}")
    package, kind = _BENCHMARKS[name]
    found: type[Benchmark] = getattr(importlib.import_module(f"{__name__}.{package}"), kind)
    return found


def benchmark_for(judging: Judging) -> Benchmark:
    return benchmark_named(judging.benchmark)(judging)
