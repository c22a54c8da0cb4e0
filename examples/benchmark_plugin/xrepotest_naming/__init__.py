"""The skeleton of a benchmark: the model sees a function without its name, and guesses that name.

Every pytest run imports this file, so the benchmark itself is in another.
"""

from pytest_xrepotest.benchmarks import BenchmarkSpec
from pytest_xrepotest.options import Options, option


class NamingOptions(Options):
    guesses: int = option(1, "N", "how many of a reply's names count")


def pytest_xrepotest_benchmarks():
    return {"naming": BenchmarkSpec("xrepotest_naming.benchmark:Naming", NamingOptions)}
