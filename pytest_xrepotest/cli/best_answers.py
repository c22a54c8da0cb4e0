"""Finds the best passing answer to each function in stored results."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Outcome, Task, Verdict
from pytest_xrepotest.results.layout import DETAILED
from pytest_xrepotest.results.reading import read_results, summary_beside, task_set_of
from pytest_xrepotest.store.files import read_json
from pytest_xrepotest.tasks.selection import Selection


@dataclass(frozen=True)
class Passing:
    selection: Selection
    task: Task
    verdict: Verdict

    @property
    def function(self) -> tuple[str, str, int]:
        return self.task.file_path, self.task.focal_code, self.task.function_component.start_line

    @property
    def rank(self) -> tuple[float, ...]:
        return self.selection.benchmark.rank(self.verdict, self.selection.settings.gates)


def result_files(folders: Sequence[Path], benchmark: str) -> list[Path]:
    found = ((folder, file) for folder in folders for file in folder.rglob(DETAILED))
    current = {file for folder, file in found if "previous" not in file.relative_to(folder).parts}
    return sorted(file for file in current if read_json(summary_beside(file)).get("benchmark", "unit") == benchmark)


def all_passing(parsed: argparse.Namespace, benchmark: str) -> list[Passing]:
    """The answers that meet the gates, in any of `parsed.folders`."""
    folders = parsed.folders or [common.settings_from(parsed, mutation=True).out / "results"]
    if not (files := result_files(folders, benchmark)):
        if parsed.xrepotest_tasks:
            # It says so, if the run had nothing to do.
            common.select(common.settings_from(parsed, mutation=True, benchmark=benchmark))
        raise UsageError(f"there is no {DETAILED} of the {benchmark} benchmark below {', '.join(map(str, folders))}")
    return [each for file in files for each in _passing(parsed, file, benchmark)]


def best_passing(parsed: argparse.Namespace, benchmark: str) -> list[Passing]:
    """The best of them for each function."""
    best: dict[tuple[str, str, int], Passing] = {}
    for each in all_passing(parsed, benchmark):
        best[each.function] = max(best.get(each.function, each), each, key=lambda passing: passing.rank)
    return [best[key] for key in sorted(best)]


def _passing(parsed: argparse.Namespace, file: Path, benchmark: str) -> Iterator[Passing]:
    rows, wanted = list(read_results(file)), common.settings_from(parsed, mutation=True).lang
    language = str(read_json(summary_beside(file)).get("language") or (rows and rows[0][1].get("language")) or "")
    if not rows or (wanted and language.lower() not in wanted):
        return
    default = {"tasks": task_set_of(file, has_repos=bool(parsed.xrepotest_repos))}
    settings = common.settings_from(parsed, default, lang=(language.lower(),), mutation=True, benchmark=benchmark)
    selection = common.select(settings)
    for task_id, result in ((task_id, each) for task_id, _, results in rows for each in results.values()):
        verdict = result.verdict
        # The repository has its own tests already.
        if result.answer and result.answer.form == "files":
            continue
        if verdict.outcome is Outcome.PASSED and not selection.benchmark.feedback(verdict, settings.gates):
            yield Passing(selection, selection.task_with_id(language.lower(), task_id, file), verdict)
