"""R2E's two jobs: tests that compare a function with its original, and code that such tests judge."""

from pytest_xrepotest.benchmarks.equivalence.code import CodeBenchmark
from pytest_xrepotest.benchmarks.equivalence.harness import HarnessBenchmark

__all__ = ["CodeBenchmark", "HarnessBenchmark"]
