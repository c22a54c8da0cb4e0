"""A whole run without pytest: the same controller and workers, on threads."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pytest_xrepotest.run.answers import BudgetSpent
from pytest_xrepotest.run.controller import Controller, Totals
from pytest_xrepotest.run.desk import Desk, DeskClient
from pytest_xrepotest.run.lookahead import Halted
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.worker import Worker


def run_items(
    plan: Plan, workers: int, ready: Callable[[], Callable[[], object]], detailed: Path | None = None
) -> Totals:
    """`ready` is called once all is prepared. What it returns is called after each item."""
    controller, provider, names = Controller(plan, detailed), plan.provider, list(plan.items)
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    for name in names:
        waiting.put(name)
    crew = [
        Worker(DeskClient(Desk(controller, str(number)).serve), plan.settings, plan.registry, lambda: provider)
        for number in range(min(workers, len(names)))
    ]

    def work(worker: Worker, advance: Callable[[], object]) -> None:
        with suppress(queue.Empty, Halted):
            while name := waiting.get_nowait():
                with suppress(BudgetSpent):
                    worker.verdict(name, worker.task(name))
                advance()

    try:
        controller.start(names, names)
        advance = ready()
        threads = [threading.Thread(target=work, args=(worker, advance), daemon=True) for worker in crew]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        controller.halt()
        for worker in crew:
            worker.close()
        totals = controller.finish(grace=0)
    return totals
