"""The benchmarks `suite` and `suite-code`: from a command-line tool's specification, its tests or the tool."""

from pytest_xrepotest.benchmarks.suite.code import ToolBenchmark
from pytest_xrepotest.benchmarks.suite.tests import SuiteBenchmark

__all__ = ["SuiteBenchmark", "ToolBenchmark"]
