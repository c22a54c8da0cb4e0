"""`xrepotest analyze`: the analyses of XRepoTest's paper, over any stored results."""

import argparse
from contextlib import closing
from functools import partial
from pathlib import Path

from pytest_xrepotest.analysis import breakdowns, comparison, failures, leakage, result_sets, spreadsheets, tables
from pytest_xrepotest.cli import common, report_options
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.endpoint import EndpointModel
from pytest_xrepotest.options import Group
from pytest_xrepotest.prompts.context.enricher import Enricher
from pytest_xrepotest.records import Task
from pytest_xrepotest.results.reading import task_set_of
from pytest_xrepotest.tasks.selection import Selection

#: A stored task's function, with the task as its repository has it now.
_Live = dict[tuple[object, ...], tuple[Selection, Task]]
_ANALYSES = {
    "significance": "every pair of models, overall and by language, corrected for the number of pairs",
    "errors": "the kinds of failure",
    "domains": "scores by domain",
    "repositories": "scores by repository",
    "overlap": "which models solve the same tasks",
    "uninvoked": "tests that pass without invoking the function",
    "correlation": "among metrics, and with outside scores",
    "dependencies": "self-contained functions against those that need their repository",
    "similarity": "of the generated tests to the repository's own",
    "cutoff": "scores on code from before and after a date",
}


def declare(command: argparse.ArgumentParser) -> None:
    analyses = command.add_subparsers(metavar="ANALYSIS", required=True)
    parsers = {name: analyses.add_parser(name, help=described) for name, described in _ANALYSES.items()}
    for name, parser in parsers.items():
        report_options.add_folders(parser)
        report_options.add_question(parser)
        parser.set_defaults(command=_analyze, analysis=name)
    parsers["domains"].add_argument("--domains", type=Path, metavar="CSV", help="columns: repository, domain")
    parsers["correlation"].add_argument("--scores", type=Path, metavar="CSV", help="columns: model, then any scores")
    parsers["cutoff"].add_argument("--date", type=common.day, required=True, help="such as a model's training cutoff")
    for name in ("dependencies", "similarity"):
        common.add_options(parsers[name], Group.TASKS, "cache")

    perplexity = analyses.add_parser("perplexity", help="how familiar a model finds the repositories' own tests")
    common.add_task_file(perplexity)
    perplexity.add_argument("--model", required=True, help="at an endpoint whose completions echo log-probabilities")
    perplexity.add_argument("--files", type=common.positive, default=10, help="of each repository (default: 10)")
    perplexity.add_argument("--format", choices=("text", "markdown", "latex", "csv"), default="text")
    common.add_options(perplexity, Group.TASKS, "seed", "api_base", "api_key_file", "header", "retries")
    perplexity.set_defaults(command=_perplexity)


def _analyze(parsed: argparse.Namespace) -> int:
    results = result_sets.load(parsed.folders, common.registry())
    measured = {name for task in result_sets.tasks_in(results) for name in task.scores}
    if measured and parsed.metric not in measured:
        raise UsageError(f"these results have no {parsed.metric}; choose from {', '.join(sorted(measured))}")
    found = [_table(parsed, board) for board in result_sets.leaderboards_of(results)]
    print(tables.formatted(found, parsed.format), end="")
    return 0


def _table(parsed: argparse.Namespace, board: result_sets.Leaderboard) -> tables.Table:
    by_group = partial(breakdowns.by_group, board, parsed.metric)
    match parsed.analysis:
        case "significance":
            return comparison.significance(board, parsed.metric, parsed.alpha, parsed.seed)
        case "errors":
            return failures.failures(board, common.registry().language)
        case "domains":
            columns = spreadsheets.read_columns(parsed.domains, "list of domains") if parsed.domains else {}
            given = next(iter(columns.values()), {})
            domains = {name.lower(): domain for name, domain in given.items()}
            return by_group("domain", partial(breakdowns.domain_of, domains))
        case "repositories":
            return by_group("repository", lambda task: f"{task.language}/{task.repository}")
        case "overlap":
            return breakdowns.overlap(board)
        case "uninvoked":
            return breakdowns.uninvoked(board)
        case "correlation":
            return breakdowns.correlation(board, spreadsheets.Scores(parsed.scores) if parsed.scores else None)
        case "cutoff":
            return by_group("last change", partial(breakdowns.side_of, parsed.date))
    live = _live_tasks(parsed, board)
    if parsed.analysis == "similarity":
        return leakage.similarity(board, lambda task: _own_tests(*live[task.function]))
    kinds = _kinds_of_dependence(live)
    return by_group("dependencies", lambda task: kinds[task.function])


def _live_tasks(parsed: argparse.Namespace, board: result_sets.Leaderboard) -> _Live:
    found: _Live = {}
    for run in board.results:
        if missing := [task for task in run.tasks if task.function not in found]:
            usual = {"tasks": task_set_of(run.file, has_repos=bool(parsed.xrepotest_repos))}
            selection = common.select(common.settings_from(parsed, usual, lang=(run.language,)), common.tell)
            for task in missing:
                found[task.function] = selection, selection.task_with_id(run.language, task.task_id, run.file)
    return found


def _kinds_of_dependence(live: _Live) -> dict[tuple[object, ...], str]:
    """A function is self-contained if its slice is empty."""
    first, kinds = next(iter(live.values()))[0], {}
    with closing(Enricher(first.settings, first.resources)) as enricher:
        for key, (_, task) in sorted(live.items(), key=lambda each: (each[1][1].language, each[1][1].repository)):
            enriched = enricher.enrich(task, first.registry.language(task.language), "sliced")
            needed = (enriched.model_extra or {}).get("sliced_context")
            kinds[key] = "unknown" if needed is None else "repository-level" if needed else "self-contained"
    return kinds


def _own_tests(selection: Selection, task: Task) -> dict[str, str]:
    with selection.files(task) as files:
        return leakage.own_tests(selection.registry.language(task.language), files)


def _perplexity(parsed: argparse.Namespace) -> int:
    selection = common.select(common.settings_from(parsed, model=parsed.model), common.tell)
    model = EndpointModel(selection.settings)
    entries = {entry.repository_key: entry for entry in selection.task_set.entries}
    tests = {name: list(_own_tests(selection, selection.task(entry)).values()) for name, entry in entries.items()}
    table = leakage.perplexity(tests, model.log_probabilities, parsed.files, selection.settings.seed)
    print(tables.formatted([table], parsed.format), end="")
    return 0
