"""A run's rates so far, and the time that it has left."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.records import Usage, Verdict
from pytest_xrepotest.settings import Settings

_SECONDS_BETWEEN_LINES = 60
#: The pace is that of this many intervals, since a resumed run starts with a burst of cached verdicts.
_INTERVALS_FOR_THE_PACE = 5
_METRICS_SHOWN = ("line_coverage", "mutation_score")


class Tally:
    """Each item weighs the same. Safe across threads."""

    def __init__(
        self, items: int, benchmark: Benchmark, settings: Settings, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._items, self._benchmark, self._settings, self._clock = items, benchmark, settings, clock
        self._lock = threading.Lock()
        self._ended = self._faults = 0
        self._sums: dict[str, float] = dict.fromkeys([*benchmark.ranked[:1], *_METRICS_SHOWN], 0)
        self._counts = Counter[str]()
        #: When each line was due, and how many items had ended by then.
        self._marks = deque([(clock(), 0)], maxlen=_INTERVALS_FOR_THE_PACE + 1)

    def start(self) -> None:
        self._marks[0] = (self._clock(), 0)

    def add(self, verdict: Verdict) -> None:
        scores, weights = self._benchmark.metrics([[verdict]], 1), self._benchmark.weights([verdict])
        with self._lock:
            self._ended += 1
            self._faults += not verdict.counts
            for metric in self._sums:
                if (score := scores.get(metric)) is not None and weights.get(metric, 1):
                    self._sums[metric] += score
                    self._counts[metric] += 1

    def line(self, spent: Usage) -> str:
        """Empty unless one is due."""
        with self._lock:
            now = self._clock()
            if now - self._marks[-1][0] < _SECONDS_BETWEEN_LINES or not 0 < self._ended < self._items:
                return ""
            self._marks.append((now, self._ended))
            parts = [f"{metric} {self._sums[metric] / count:.1f}" for metric, count in self._counts.items()]
            parts += [f"{self._faults:,} not judged"] if self._faults else []
            if spent.total_tokens:
                cost = self._settings.cost(spent)
                parts.append(f"{spent.total_tokens:,} tokens" + ("" if cost is None else f", cost {cost:.4f}"))
            # The first interval holds the burst, so it serves only while there is no other.
            since, before = self._marks[1 if len(self._marks) > 2 else 0]
            if self._ended > before:
                minutes = (self._items - self._ended) * (now - since) / (self._ended - before) / 60
                parts.append(f"about {max(1, round(minutes))} min left")
            return f"{self._ended:,} of {self._items:,} so far: {', '.join(parts)}"
