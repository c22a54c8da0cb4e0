"""Runs independent calls in threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

_Result = TypeVar("_Result")


def usable_cores() -> int:
    """A cluster's job has only some of its machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    calls: Iterable[Callable[[], _Result]], workers: int, advance: Callable[[], object] = object
) -> list[_Result]:
    """The results keep the order of `calls`. An error is raised at once, without waiting for the other calls."""
    pool = ThreadPoolExecutor(workers)
    try:
        futures = list(map(pool.submit, calls))
        for future in as_completed(futures):
            future.result()
            advance()
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
