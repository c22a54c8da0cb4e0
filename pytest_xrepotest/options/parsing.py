"""The defaults of the built-in benchmarks."""

from collections.abc import Mapping

from pytest_xrepotest.registry import Registry


def defaults_of(benchmark: object) -> Mapping[str, object]:
    return Registry([]).defaults(benchmark)
