"""XRepoTest's `agentic`, and `subset`, which chooses its tasks."""

import argparse
import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.cli.execution import execute
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import FORMAT_VERSION, Outcome, TaskId, id_order, normal_id
from pytest_xrepotest.results.layout import DETAILED, folder_name, place_of
from pytest_xrepotest.results.reading import read_results
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.files import write_json
from pytest_xrepotest.store.folders import subsets_folder
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks import Entry


def declare_agentic(agentic: argparse.ArgumentParser) -> None:
    _add_baseline(agentic)
    agentic.add_argument("--agent", default="claude-code", help="default: %(default)s")
    agentic.add_argument("--model", help="default: the agent's own")
    agentic.add_argument("--timeout", dest="xrepotest_agent_timeout", metavar="S", help="for one task (default: 1800)")
    agentic.add_argument("--output_model_dir", "--output-model-dir", help="default: the model's name, or `default`")
    agentic.add_argument("--repo", help="only this repository's tasks")
    agentic.add_argument("--task_id", "--task-id", help="only these tasks, with commas")
    common.add_workers(agentic)
    reach = ("api_base", "api_key_file", "concurrency", "reasoning_effort", "agents", "agent_turns", "agent_network")
    judging = ("env", "install_secret", "build_timeout", "memory", Group.SCORING, Group.PRICES, Group.BUDGET)
    common.add_options(agentic, Group.TASKS, Group.SELECTION, *reach, *judging, Group.FOLDERS)
    agentic.set_defaults(command=_agentic)


def declare_subset(subset: argparse.ArgumentParser) -> None:
    _add_baseline(subset)
    for kind in ("easy", "hard"):
        subset.add_argument(f"--{kind}-per-repo", f"--{kind}_per_repo", type=common.count, default=5, help="default: 5")
    subset.add_argument("--seed", type=int, default=42, help="default: 42")
    subset.add_argument("--output", "-o", type=Path, help="default: where `agentic` looks for it")
    common.add_options(subset, "out")
    subset.set_defaults(command=_subset)


def _add_baseline(parser: argparse.ArgumentParser) -> None:
    common.add_languages(parser, required=True)
    parser.add_argument("--baseline_mode", "--baseline-mode", default="standard", help="default: %(default)s")
    parser.add_argument(
        "--baseline_model", "--baseline-model", default="claude-sonnet-4-5", help="default: %(default)s"
    )


def _language(settings: Settings) -> str:
    common.registry().check_languages(settings.lang)
    if len(settings.lang) != 1:
        raise UsageError("a subset belongs to one language, so name one in --lang")
    return settings.lang[0]


def _subset_file(settings: Settings) -> Path:
    return subsets_folder(settings.out) / f"task_subset_{_language(settings)}.json"


def _baseline(parsed: argparse.Namespace, settings: Settings) -> Path:
    place = Path(_language(settings), folder_name(parsed.baseline_mode), folder_name(parsed.baseline_model))
    return settings.out / "results" / place / DETAILED


def _subset(parsed: argparse.Namespace) -> int:
    """Easy: the baseline's first test passed and invoked the function. A task that was not judged is left out."""
    settings = common.settings_from(parsed)
    pools: dict[str, dict[str, list[TaskId]]] = {}
    for task_id, record, results in read_results(_baseline(parsed, settings)):
        pool = pools.setdefault(
            str(record.get("file_path", "")).replace("\\", "/").partition("/")[0], {"easy": [], "hard": []}
        )
        if (outcome := results[min(results)].verdict.outcome) is not Outcome.HARNESS_ERROR:
            pool["easy" if outcome is Outcome.PASSED else "hard"].append(task_id)
    draw, counts, chosen = random.Random(parsed.seed), dict[str, Record](), dict[str, list[TaskId]]()
    for repository, pool in sorted(pools.items()):
        for kind, task_ids in pool.items():
            task_ids.sort(key=id_order)
            draw.shuffle(task_ids)
            taken = task_ids[: getattr(parsed, f"{kind}_per_repo")]
            counts.setdefault(repository, {}).update(
                {f"{kind}_available": len(task_ids), f"{kind}_selected": len(taken)}
            )
            chosen[repository] = sorted([*chosen.get(repository, ()), *taken], key=id_order)
    every, output = (
        sorted((each for ids in chosen.values() for each in ids), key=id_order),
        parsed.output or _subset_file(settings),
    )
    asked = {
        key: getattr(parsed, key)
        for key in ("seed", "easy_per_repo", "hard_per_repo", "baseline_mode", "baseline_model")
    }
    note = "Easy tasks are those that the baseline solved. The subset is not a random sample of the suite."
    selection = {"per_repo_selection": counts, "repo_task_ids": chosen, "task_ids": every}
    write_json(
        output, {"language": settings.lang[0], "note": note, **asked, **selection, "format_version": FORMAT_VERSION}
    )
    show(f"wrote {len(every)} tasks of {len(chosen)} repositories to {output}")
    return 0


def _agentic(parsed: argparse.Namespace) -> int:
    usual = common.settings_from(parsed)
    subset = usual.subset or (_subset_file(usual) if _subset_file(usual).is_file() else None)
    if not (subset or parsed.task_id or parsed.repo or usual.limit):
        raise UsageError(
            f"there is no {_subset_file(usual)}; `xrepotest subset` makes it, or name tasks with --task_id or --repo"
        )
    mode = f"agentic_{parsed.agent.replace('-', '_')}"
    fixed: Record = {
        "model": ":".join(filter(None, ("agent", parsed.agent, parsed.model))),
        "subset": usual.subset if parsed.task_id else subset,
        "folders": (mode, parsed.output_model_dir or parsed.model or "default"),
    }
    plan = common.plan(common.settings_from(parsed, **fixed), narrow=partial(_narrowed, parsed))
    show(f"model {plan.settings.model} ({plan.model.description})")
    status = execute(plan, parsed.workers)
    folder = plan.settings.out / "results" / place_of(plan.settings, usual.lang[0])
    task_ids = [item.entry.task_id for item in plan.items.values()]
    label = f"{parsed.baseline_mode}/{parsed.baseline_model}"
    sides = {mode: folder / DETAILED, label: _baseline(parsed, usual)}
    compared = {name: _summary_of(file, task_ids, plan) for name, file in sides.items()}
    write_json(folder / "subset_comparison.json", {"language": usual.lang[0], "task_ids": task_ids, **compared})
    return status


def _narrowed(parsed: argparse.Namespace, entries: Sequence[Entry]) -> list[Entry]:
    named = {normal_id(each) for each in (parsed.task_id or "").split(",") if each.strip()}
    if unknown := named - {entry.task_id for entry in entries}:
        raise UsageError(f"--task_id: unknown task {min(unknown, key=id_order)!r}")
    chosen = (entry for entry in entries if not named or entry.task_id in named)
    if not (kept := [entry for entry in chosen if (parsed.repo or "").lower() in ("", entry.repository.lower())]):
        raise UsageError(f"no chosen task is in the repository {parsed.repo}")
    return kept


def _summary_of(file: Path, task_ids: list[TaskId], plan: Plan) -> Record:
    try:
        found = {task_id: results for task_id, _, results in read_results(file) if task_id in task_ids}
    except UsageError as error:
        return {"error": str(error)}
    missing = [each for each in task_ids if each not in found]
    counts = {"_subset_task_ids_found": len(found), "_subset_task_ids_expected": len(task_ids)}
    return {
        **summarise(list(found.values()), plan.settings, plan.benchmark),
        **counts,
        **({"_subset_task_ids_missing": missing} if missing else {}),
    }
