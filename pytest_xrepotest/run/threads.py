"""A whole run without pytest: the same controller and workers, on threads."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pytest_xrepotest.errors import BudgetSpent, Halted
from pytest_xrepotest.results.totals import Totals
from pytest_xrepotest.run.controller import Controller
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.worker import Worker


def run_items(plan: Plan, workers: int, ready: Callable[[], Callable[[], object]]) -> Totals:
    """`ready` is called once all is prepared. What it returns is called after each item."""
    provider, names = plan.provider, list(plan.items)
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    for name in names:
        waiting.put(name)

    def work(worker: Worker, advance: Callable[[], object]) -> None:
        with suppress(queue.Empty, Halted):
            while name := waiting.get_nowait():
                with suppress(BudgetSpent):
                    worker.finish(name)
                advance()
                if status := controller.status():
                    plan.resources.progress(status)

    controller = Controller(plan, names, names)
    crew = [
        Worker(partial(controller.serve, str(number)), plan.settings.judging, plan.registry, provider)
        for number in range(min(workers, len(names)))
    ]
    try:
        controller.start()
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
