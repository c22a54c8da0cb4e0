"""A run's note of which shard it is, and the merging of shards into the files of one run."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import TaskId
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.agent_log import META, TRANSCRIPTS
from pytest_xrepotest.results.layout import (
    DETAILED,
    PROCESSED,
    PROMPTS,
    Output,
    benchmark_folder,
    place_of,
    read_rows,
    write_rows,
)
from pytest_xrepotest.results.reading import results_in
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.results.totals import Totals
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.files import read_json, write_json
from pytest_xrepotest.store.jsonl import Record, read_intact, write_records
from pytest_xrepotest.tasks.selection import Selection

_FOLDER = "shards"
#: What a summary depends on, besides the results.
_SUMMARY_SETTINGS = {
    "model",
    "label",
    "benchmark",
    "samples",
    "repair",
    "mutation",
    "reruns",
    "min_valid",
    "min_coverage",
    "min_branch_coverage",
    "min_mutation",
    "input_price",
    "output_price",
}


class Note(BaseModel):
    format_version: Literal[1] = 1
    shard: tuple[int, int]
    #: A hash of the tasks of all shards together.
    selection: str
    settings: Record
    #: This shard's, by language.
    tasks: dict[str, list[TaskId]]


@dataclass(frozen=True)
class Merged:
    """One model in one mode."""

    settings: Settings
    totals: Totals
    gaps: list[str]


def leave_note(selection: Selection) -> None:
    if (shard := selection.settings.shard) is None:
        return
    tasks: dict[str, list[TaskId]] = {}
    for entry in selection.entries():
        tasks.setdefault(entry.language, []).append(entry.task_id)
    note = Note(
        shard=shard,
        selection=selection.digest(),
        settings=selection.settings.model_dump(include=_SUMMARY_SETTINGS),
        tasks=tasks,
    )
    write_json(
        selection.settings.out / place_of(selection.settings, _FOLDER) / "{}-of-{}.json".format(*shard),
        note.model_dump(),
    )


def merge(folders: Sequence[Path], output: Output, registry: Registry) -> list[Merged]:
    """Nothing is written if any shards do not belong together."""
    experiments: dict[Path, list[tuple[Path, Note]]] = {}
    for folder in folders:
        if not (files := sorted(folder.glob(f"**/{_FOLDER}/*/*/*-of-*.json"))):
            raise UsageError(f"there is no shard in or below {folder}; a run with --xrepotest-shard leaves one")
        for file in files:
            note = checked(Note, read_json(file), str(file))
            above = benchmark_folder(note.settings.get("benchmark", "unit"))
            root = file.parents[3 + len(above.parts)].resolve()
            if root == output.root.resolve():
                raise UsageError(f"--out is the folder of a shard, {root}; name a new one")
            experiments.setdefault(above / file.parent.relative_to(file.parents[2]), []).append((root, note))
    for place, shards in experiments.items():
        if faults := list(_mismatches(place, shards)):
            raise UsageError(f"the shards of {place} do not belong together: {'; '.join(faults)}")
    with output.exclusive():
        return [_merge(place, shards, output, registry) for place, shards in experiments.items()]


def _mismatches(place: Path, shards: list[tuple[Path, Note]]) -> Iterator[str]:
    first_root, first = shards[0]
    numbers: dict[int, Path] = {}
    abouts: dict[str, tuple[Path, Record]] = {}
    for root, note in shards:
        name = "shard {}/{} in {}".format(*note.shard, root)
        if (earlier := numbers.setdefault(note.shard[0], root)) != root:
            yield f"{name} is also in {earlier}"
        sides = {
            "number of shards": (note.shard[1], first.shard[1]),
            "selection of tasks": (note.selection, first.selection),
        }
        sides |= {key: (note.settings.get(key), value) for key, value in first.settings.items()}
        yield from (f"{name} has another {what} than {first_root}" for what, (a, b) in sides.items() if a != b)
        for language in note.tasks:
            about = read_json(root / "results" / _in_language(place, language) / "experiment.json")
            other_root, other = abouts.setdefault(language, (root, about)) if about else (root, about)
            if about.get("fingerprint") != other.get("fingerprint"):
                differing = (key for key in {*about, *other} - {"fingerprint"} if about.get(key) != other.get(key))
                yield f"{name} differs from {other_root} in {language}'s {', '.join(sorted(differing))}"


def _merge(place: Path, shards: list[tuple[Path, Note]], output: Output, registry: Registry) -> Merged:
    count, settings = shards[0][1].shard[1], Settings(**shards[0][1].settings)
    gaps = [
        f"shard {number}/{count} is missing"
        for number in range(1, count + 1)
        if all(note.shard[0] != number for _, note in shards)
    ]
    benchmark, summaries, tasks, folders = registry.benchmark(settings), {}, [], []
    for language in sorted({language for _, note in shards for language in note.tasks}):
        results, responses = (top / _in_language(place, language) for top in (Path("results"), Path("responses")))
        parts = [(root, note.tasks[language]) for root, note in shards if language in note.tasks]
        output.set_aside([output.root / results, output.root / responses])
        rows = _join(parts, results / DETAILED, output)
        _join(parts, results / PROCESSED, output)
        for name in {file.name for root, _ in parts for file in (root / responses).glob("prompts_responses*.jsonl")}:
            _join(parts, responses / name, output)
        _join(parts, responses.with_name(PROMPTS), output)
        _join_agent_logs([root / responses for root, _ in parts], output.root / responses)
        for root, task_ids in parts:
            # Some benchmarks keep a folder of files for each task.
            for folder in filter(Path.is_dir, (root / results).glob("*")):
                shutil.copytree(folder, output.root / results / folder.name, dirs_exist_ok=True)
            if lacking := sum(task_id not in rows for task_id in task_ids):
                was_killed = journal.abandoned_journals(root / results / DETAILED)
                killed = " (it was killed; the same command there goes on)" if was_killed else ""
                gaps.append(f"{root} lacks {lacking} of its {len(task_ids)} {language} tasks{killed}")
        tasks += (own := [results_in(row) for row in rows.values()])
        summaries[language] = summarise(own, settings, benchmark)
        if about := next(filter(None, (read_json(root / results / "experiment.json") for root, _ in parts)), None):
            write_json(output.root / results / "experiment.json", about)
            write_json(output.root / results / "summary.json", {**summaries[language], **about})
            folders.append(output.root / results)
    selected = settings.samples * sum(len(task_ids) for _, note in shards for task_ids in note.tasks.values())
    totals = Totals(benchmark, summaries, summarise(tasks, settings, benchmark), selected, folders=folders)
    return Merged(settings, totals, gaps)


def _in_language(place: Path, language: str) -> Path:
    return Path(*place.parts[:-2], language, *place.parts[-2:])


def _join(parts: list[tuple[Path, list[TaskId]]], file: Path, output: Output) -> Mapping[TaskId, Record]:
    """Rows that a shard's folder holds from other runs stay out."""
    rows = read_rows(output.root / file)
    for root, task_ids in parts:
        stored = read_rows(root / file)
        rows.update((task_id, stored[task_id]) for task_id in task_ids if task_id in stored)
    if rows:
        write_rows(output.root / file, rows)
    return rows


def _join_agent_logs(folders: list[Path], target: Path) -> None:
    folders = [folder for folder in dict.fromkeys(folders) if (folder / META).is_file()]
    for folder in folders:
        shutil.copytree(folder / TRANSCRIPTS, target / TRANSCRIPTS, dirs_exist_ok=True)
    if folders:
        write_records(target / META, (row for folder in folders for row in read_intact(folder / META)))
