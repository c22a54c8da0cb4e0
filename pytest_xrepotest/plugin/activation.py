"""Gives each process its roles, once a model is named."""

import sys
import threading
from functools import partial
from itertools import pairwise
from typing import Any

import pytest

from pytest_xrepotest.judge import provider_for
from pytest_xrepotest.plugin.collection import CollectionPlugin, take_pasted_ids
from pytest_xrepotest.plugin.controlling import ControllingPlugin, usage_errors
from pytest_xrepotest.plugin.distribution import WORKER_INPUT, DistributionPlugin, Line
from pytest_xrepotest.plugin.fixtures import JUDGING
from pytest_xrepotest.plugin.garbage import collect_again_after, lasting_objects
from pytest_xrepotest.plugin.judging import JudgingPlugin
from pytest_xrepotest.plugin.options import read_settings
from pytest_xrepotest.records import printable
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.layout import benchmark_folder, folder_name, variant_name
from pytest_xrepotest.run.controller import Controller
from pytest_xrepotest.run.desk import Desk, DeskClient
from pytest_xrepotest.run.lookahead import Halted
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.worker import Worker
from pytest_xrepotest.settings import Gates, Judging

_LONGEST_NAME_IN_IDS = 48
_ONLY_WORKER = "main"


def activate(config: pytest.Config) -> None:
    collect_again_after(config)
    registry = Registry([plugin for _, plugin in config.pluginmanager.list_name_plugin() if plugin is not None])
    with usage_errors():
        if hasattr(config, "workerinput"):
            _as_worker(config, registry, config.workerinput[WORKER_INPUT])
        else:
            with lasting_objects():
                plan = Plan(read_settings(config), registry, partial(_show_progress, config))
            _as_controller(config, plan)


def _as_controller(config: pytest.Config, plan: Plan) -> None:
    settings, names = plan.settings, list(plan.items)
    # With the variant in every id, `--lf` never takes one model's failures for another's.
    parts = (*benchmark_folder(settings.benchmark).parts, variant_name(settings), settings.mode_folder)
    module_id = "/".join(["xrepotest", *map(_id_part, parts)])
    _add_collection(config, module_id, names)
    if _only_lists(config):
        idle = Worker(DeskClient(lambda _: (Halted.__name__, "")), settings, plan.registry, lambda: plan.provider)
        _add_judging(config, JudgingPlugin(names, idle, settings, settings, lambda _: None))
        return
    controlling = ControllingPlugin(config, Controller(plan), module_id)
    provider = plan.provider
    worker = Worker(
        DeskClient(Desk(controlling.controller, _ONLY_WORKER).serve), settings.judging, plan.registry, lambda: provider
    )
    briefing = {
        "module_id": module_id,
        "names": names,
        # Workers must not choose a sandbox for themselves, or one experiment could mix two.
        "judging": settings.judging.model_copy(update={"sandbox": provider.name}).model_dump_json(),
        "gates": settings.gates.model_dump_json(),
        "repairs": bool(settings.repair),
    }
    config.pluginmanager.register(controlling, "xrepotest-controlling")
    config.pluginmanager.register(DistributionPlugin(config, controlling, briefing), "xrepotest-distribution")
    _add_judging(
        config, JudgingPlugin(names, worker, settings, settings, controlling.select, repairs=bool(settings.repair))
    )
    _warn_of_a_moved_root(config)


def _as_worker(config: pytest.Config, registry: Registry, briefing: dict[str, Any]) -> None:
    settings, gates = Judging.model_validate_json(briefing["judging"]), Gates.model_validate_json(briefing["gates"])
    line = Line(briefing["desk"])
    worker = Worker(DeskClient(line.exchange), settings, registry, lambda: provider_for(settings, lambda _: None))
    # The alarm closes when the controller finishes or dies. Callbacks must not block execnet's own thread.
    briefing["alarm"].setcallback(lambda _: threading.Thread(target=worker.close).start(), endmarker=None)
    _add_collection(config, briefing["module_id"], briefing["names"])
    _add_judging(
        config, JudgingPlugin(briefing["names"], worker, settings, gates, line.announce, repairs=briefing["repairs"])
    )


def _add_collection(config: pytest.Config, module_id: str, names: list[str]) -> None:
    pasted = take_pasted_ids(config, set(names))
    config.pluginmanager.register(CollectionPlugin(module_id, pasted), "xrepotest-collection")


def _add_judging(config: pytest.Config, judging: JudgingPlugin) -> None:
    config.stash[JUDGING] = judging
    config.pluginmanager.register(judging, "xrepotest-judging")


def _only_lists(config: pytest.Config) -> bool:
    listings = ("collectonly", "setupplan", "showfixtures", "show_fixtures_per_test", "markers", "cacheshow")
    return any(config.getoption(name, None) for name in listings)


def _id_part(name: str) -> str:
    return folder_name("".join(char if char.isalnum() or char in "._-" else "_" for char in name), _LONGEST_NAME_IN_IDS)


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
        print(f"xrepotest: {printable(message)}", file=sys.stderr)
    else:
        terminal.write_line(f"xrepotest: {printable(message)}")
        terminal.flush()
