"""The service's metrics, its health, and its log of harness errors."""

import math
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.service.messages import Reply, Result

#: A load balancer sends nothing to a replica that is ill, so only time can bring it back.
_ILL_FOR_SECONDS = 30
_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)


class Monitor:
    def __init__(self, judge: Callable[[Reply], Result], progress: Progress) -> None:
        self._judge, self._progress = judge, progress
        self._failed_at, self._last_error = -math.inf, ""
        own = self._registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self._received = Counter("xrepotest_answers", "Answers in the batches that were taken.", registry=own)
        self._judged = Counter("xrepotest_results", "Results, one for equal answers.", ["outcome"], registry=own)
        self._refused = Counter("xrepotest_refusals", "Requests that were turned away.", ["status"], registry=own)
        self._seconds = Histogram("xrepotest_judging_seconds", "Time for an answer.", buckets=_BUCKETS, registry=own)
        self._busy = Gauge("xrepotest_busy_workers", "Answers that are being judged.", registry=own)
        self._queued = Gauge("xrepotest_queued_answers", "Answers that wait or are being judged.", registry=own)

    @property
    def is_healthy(self) -> bool:
        return time.monotonic() - self._failed_at > _ILL_FOR_SECONDS

    def judge(self, reply: Reply) -> Result:
        with self._busy.track_inprogress(), self._seconds.time():
            result = self._judge(reply)
        self._judged.labels(result.outcome).inc()
        if result.transient:
            self._failed_at = time.monotonic()
        elif result.line_coverage is not None:
            self._failed_at = -math.inf
        if result.reward is None and result.reason != self._last_error:
            self._last_error = result.reason
            self._progress(f"harness error: {result.reason}")
        return result

    def received(self, answers: int) -> None:
        self._received.inc(answers)

    def refused(self, status: int) -> None:
        self._refused.labels(status).inc()

    def text(self, queued: int) -> str:
        self._queued.set(queued)
        return generate_latest(self._registry).decode()
