"""Gives each process its roles, once a model is named."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import pytest

from pytest_xrepotest.errors import NothingToDo
from pytest_xrepotest.plugin.collection import CollectionPlugin, take_pasted_ids
from pytest_xrepotest.plugin.controlling import STOPPED, ControllingPlugin, usage_errors
from pytest_xrepotest.plugin.distribution import WORKER_INPUT, DistributionPlugin, exchange
from pytest_xrepotest.plugin.fixtures import WORKING
from pytest_xrepotest.plugin.garbage import lasting_objects
from pytest_xrepotest.plugin.idle import IdlePlugin
from pytest_xrepotest.plugin.options import read_settings, registry_of
from pytest_xrepotest.plugin.working import Collected, Setup, WorkingPlugin
from pytest_xrepotest.records import printable
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.layout import module_id
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.worker import Worker
from pytest_xrepotest.sandbox.progress import to_stderr


def activate(config: pytest.Config) -> None:
    registry = registry_of(config)
    with usage_errors():
        if hasattr(config, "workerinput"):
            if WORKER_INPUT in config.workerinput:
                _as_worker(config, registry, config.workerinput[WORKER_INPUT])
            else:
                config.pluginmanager.register(IdlePlugin(config, ""), "xrepotest-idle")
            return
        try:
            with lasting_objects(config):
                plan = Plan(read_settings(config), registry, partial(_show_progress, config))
        except NothingToDo as reason:
            config.pluginmanager.register(IdlePlugin(config, str(reason)), "xrepotest-idle")
        else:
            _as_controller(config, plan)


def _as_controller(config: pytest.Config, plan: Plan) -> None:
    settings = plan.settings
    setup = Setup(
        module_id=module_id(settings),
        names=list(plan.items),
        judging=settings.judging,
        gates=settings.gates,
        repair=settings.repair,
    )
    if _only_lists(config):
        _add_items(
            config, plan.registry, setup, Worker(lambda _: STOPPED, setup.judging, plan.registry), lambda _: None
        )
        return
    controlling = ControllingPlugin(config, plan, setup.module_id)
    # Workers must not choose a sandbox for themselves, or one experiment could mix two.
    setup.judging = setup.judging.model_copy(update={"sandbox": plan.provider.name})
    config.pluginmanager.register(controlling, "xrepotest-controlling")
    config.pluginmanager.register(DistributionPlugin(config, controlling, setup), "xrepotest-distribution")
    worker = Worker(partial(controlling.serve, "main"), setup.judging, plan.registry, plan.provider)
    _add_items(config, plan.registry, setup, worker, controlling.select)
    _warn_of_a_moved_root(config)


def _as_worker(config: pytest.Config, registry: Registry, given: dict[str, Any]) -> None:
    setup, send = Setup.model_validate_json(given["setup"]), partial(exchange, given["channel"])
    worker = Worker(send, setup.judging, registry)
    # The alarm closes when the controller finishes or dies. Callbacks must not block execnet's own thread.
    given["alarm"].setcallback(lambda _: threading.Thread(target=worker.close).start(), endmarker=None)
    _add_items(config, registry, setup, worker, send)


def _add_items(
    config: pytest.Config, registry: Registry, setup: Setup, worker: Worker, announce: Callable[[Collected], object]
) -> None:
    pasted = take_pasted_ids(config, set(setup.names))
    config.pluginmanager.register(CollectionPlugin(setup.module_id, pasted), "xrepotest-collection")
    config.stash[WORKING] = WorkingPlugin(setup, worker, registry.benchmark(setup.judging), announce)
    config.pluginmanager.register(config.stash[WORKING], "xrepotest-working")


def _only_lists(config: pytest.Config) -> bool:
    listings = ("collectonly", "setupplan", "showfixtures", "show_fixtures_per_test", "markers", "cacheshow")
    return any(config.getoption(name, None) for name in listings)


def _warn_of_a_moved_root(config: pytest.Config) -> None:
    """pytest picks its root before it knows our options, so it takes their values for test paths."""
    arguments = config.invocation_params.args
    spaced = (flag for flag, value in pairwise(arguments) if not str(value).startswith("-"))
    flag = next((each for each in map(str, spaced) if each.startswith("--xrepotest-") and "=" not in each), None)
    if flag and not config.invocation_params.dir.is_relative_to(config.rootpath):
        _show_progress(
            config, f"pytest's root is now {config.rootpath}; write {flag}=VALUE to keep this folder's ini file"
        )


def _show_progress(config: pytest.Config, message: str) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal is None:
        to_stderr(message)
    else:
        terminal.write_line(f"xrepotest: {printable(message)}")
        terminal.flush()
