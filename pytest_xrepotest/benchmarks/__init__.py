"""What is asked of a model, and how its answer is judged."""

import pkgutil
from collections.abc import Mapping

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.settings import Judging

__all__ = ["Benchmark", "benchmark_for", "benchmark_named"]


def pytest_xrepotest_benchmarks() -> Mapping[str, str]:
    return {
        "unit": f"{__name__}.unit.benchmark:UnitBenchmark",
        "equivalence": f"{__name__}.equivalence.tests:HarnessBenchmark",
        "equivalence-code": f"{__name__}.equivalence.code:CodeBenchmark",
        "suite": f"{__name__}.suite.tests:SuiteBenchmark",
        "suite-code": f"{__name__}.suite.code:ToolBenchmark",
        "patch": f"{__name__}.patch.benchmark:PatchBenchmark",
    }


def benchmark_named(name: str) -> type[Benchmark]:
    known = pytest_xrepotest_benchmarks()
    if name not in known:
        raise UsageError(f"unknown benchmark {name!r}; choose from {', '.join(known)}")
    found: type[Benchmark] = pkgutil.resolve_name(known[name])
    return found


def benchmark_for(judging: Judging) -> Benchmark:
    return benchmark_named(judging.benchmark)(judging)
