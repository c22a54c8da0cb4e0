"""Finds stored results, and sorts them into those that can be ranked together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import HumanBaseline, TaskId, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.reading import Result, read_results, summary_beside
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.files import read_json
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.spool import Spool, Spooled

ORIGINAL = "XRepoTest"
#: In place of one language.
ALL = "all"
_RESULTS = "detailed_results"


@dataclass(frozen=True)
class TaskResult:
    language: str
    task_id: TaskId
    #: Only the keys that say which function it is.
    record: Record
    whole_record: Spooled[Record]
    spooled_results: Spooled[dict[int, Result]]
    #: In percent, over its judged samples. Empty if it has none.
    scores: dict[str, float]
    #: How much it counts in each metric, where that is not 1. A metric that does not apply to it has 0.
    weights: Mapping[str, float] = field(default_factory=dict)
    has_gain: bool = False
    #: Those of the library's own tests, if the task ships them.
    human_scores: dict[str, float] = field(default_factory=dict)

    def weight(self, metric: str) -> float:
        return self.weights.get(metric, 1)

    @property
    def results(self) -> dict[int, Result]:
        return self.spooled_results.get()

    @property
    def repository(self) -> str:
        return str(self.record.get("file_path", "")).replace("\\", "/").partition("/")[0]

    @property
    def name(self) -> str:
        return f"{self.language}-{self.task_id} {self.record.get('function_name', '')}".strip()

    @property
    def function(self) -> tuple[object, ...]:
        """The same in every result of a task, even where XRepoTest renumbered its rows."""
        line = self.record["start_line"]
        return self.language, str(self.record.get("file_path")).lower(), self.record.get("function_name"), line

    @property
    def verdicts(self) -> list[Verdict]:
        return [each.verdict for each in self.results.values() if each.verdict.counts]


@dataclass(frozen=True)
class ResultSet:
    """One model's results in one mode and language."""

    file: Path
    language: str
    mode: str
    model: str
    summary: Record
    tasks: list[TaskResult]
    scored_by: Benchmark

    @property
    def evaluator(self) -> str:
        return str(self.summary.get("evaluator") or ORIGINAL)

    @property
    def benchmark(self) -> str:
        return str(self.summary.get("benchmark", "unit"))

    @property
    def suite(self) -> Record:
        suite = self.summary.get("suite")
        return suite if isinstance(suite, dict) else {"name": "official"}

    def key_of(self, task: TaskResult) -> object:
        """The same for every model. Ids tell apart the tasks of one function, where they can be trusted."""
        return *task.function, task.task_id if self.summary.get("evaluator") else None

    @property
    def entrant(self) -> str:
        name = f"{self.model} ({self.mode})"
        return f"{name} [mutants as feedback]" if self.summary.get("mutants_as_feedback") else name


@dataclass
class Leaderboard:
    """Results of one evaluator on one task set of one benchmark. Only these are ever ranked or pooled together."""

    results: list[ResultSet]
    #: Each model is ranked on all of its own judged tasks, and not only on those that every model had judged.
    all_tasks: bool = False

    @property
    def title(self) -> str:
        first = self.results[0]
        content = f" ({first.suite['digest'][:8]})" if first.suite.get("digest") else ""
        kind = "Task set" if first.benchmark == "unit" else f"Benchmark {first.benchmark}, task set"
        version = f" {first.suite['version']}" if first.suite.get("version") else ""
        return f"{kind} {first.suite.get('name')}{version}{content}, judged by {first.evaluator}"

    @property
    def benchmark(self) -> Benchmark:
        return self.results[0].scored_by

    @cached_property
    def languages(self) -> list[str]:
        return sorted({each.language for each in self.results})

    @cached_property
    def entrants(self) -> dict[str, list[ResultSet]]:
        """By model and mode."""
        found: dict[tuple[str, str], list[ResultSet]] = {}
        for each in self.results:
            found.setdefault((each.model, each.mode), []).append(each)
        return {max((each.entrant for each in own), key=len): own for _, own in sorted(found.items())}

    @property
    def by_entrant(self) -> list[tuple[str, ResultSet]]:
        return [(entrant, each) for entrant, results in self.entrants.items() for each in results]

    def compared(self, result_set: ResultSet) -> list[TaskResult]:
        """The tasks that it is ranked on."""
        judged = [task for task in result_set.tasks if task.scores]
        if self.all_tasks:
            return judged
        return [task for task in judged if result_set.key_of(task) in self._shared[result_set.language]]

    @cached_property
    def left_out(self) -> int:
        """How many tasks are not compared, though a model had them judged."""
        return (
            0
            if self.all_tasks
            else len(set().union(*map(_judged, self.results))) - sum(map(len, self._shared.values()))
        )

    @cached_property
    def _shared(self) -> dict[str, set[object]]:
        """A model with no judged task in a language has no score there, and takes none from the others."""
        found: dict[str, set[object]] = {}
        for result_set in self.results:
            if judged := _judged(result_set):
                found[result_set.language] = found.get(result_set.language, judged) & judged
        return found

    def takes(self, result_set: ResultSet) -> bool:
        """A task set has a hash in each language, so in a new language only its name can be compared."""
        peer = next((each for each in self.results if each.language == result_set.language), self.results[0])
        key = "digest" if peer.language == result_set.language else "name"
        is_same_suite = peer.suite.get(key) == result_set.suite.get(key)
        return is_same_suite and (peer.evaluator, peer.benchmark) == (result_set.evaluator, result_set.benchmark)


def load(paths: Iterable[Path], registry: Registry) -> list[ResultSet]:
    """Files of results, and all that lie below folders, but for earlier experiments that were set aside."""
    files: dict[Path, Path] = {}
    for path in paths:
        below = (
            each for each in sorted(path.rglob(f"{_RESULTS}*.jsonl")) if "previous" not in each.relative_to(path).parts
        )
        if not (found := [path] if path.is_file() else list(below)):
            raise UsageError(f"there is no {_RESULTS}.jsonl in or below {path}")
        files |= {file.resolve(): path for file in found}
    loaded: dict[tuple[str, ...], ResultSet] = {}
    for result_set in _replays_named([_load(file, registry) for file in files]):
        file, path = result_set.file, files[result_set.file]
        names = (result_set.model, f"{result_set.model} in {path}", f"{result_set.model} in {file}")
        place = (result_set.benchmark, result_set.language, result_set.mode)
        model = next(name for name in names if (*place, name) not in loaded)
        loaded[(*place, model)] = replace(result_set, model=model)
    return list(loaded.values())


def _replays_named(results: Sequence[ResultSet]) -> Iterator[ResultSet]:
    """A replay stands under the model and mode of its answers, unless other results have those too."""

    def named(result_set: ResultSet) -> ResultSet:
        replayed = result_set.summary.get("replayed") or {}
        return replace(
            result_set, model=replayed.get("model", result_set.model), mode=replayed.get("mode", result_set.mode)
        )

    places = Counter((each.benchmark, each.model, each.mode, each.language) for each in map(named, results))
    shared = {place[:3] for place, count in places.items() if count > 1}
    for own, renamed in zip(results, map(named, results), strict=True):
        yield own if (renamed.benchmark, renamed.model, renamed.mode) in shared else renamed


def leaderboards_of(results: Sequence[ResultSet], *, all_tasks: bool = False) -> list[Leaderboard]:
    """A task set has a hash in each language, so the commonest ones of each make the first board."""
    boards: list[Leaderboard] = []
    uses = Counter((each.evaluator, each.language, each.suite.get("digest")) for each in results)
    for result_set in sorted(results, key=lambda each: -uses[each.evaluator, each.language, each.suite.get("digest")]):
        if board := next((each for each in boards if each.takes(result_set)), None):
            board.results.append(result_set)
        else:
            boards.append(Leaderboard([result_set], all_tasks))
    return boards


def tasks_in(results: Iterable[ResultSet], language: str = ALL) -> list[TaskResult]:
    return [task for each in results if language in (ALL, each.language) for task in each.tasks]


def _load(file: Path, registry: Registry) -> ResultSet:
    summary, spool = read_json(summary_beside(file)), Spool()
    rows = [
        TaskResult(
            "", task_id, _naming_part(record), spool.put(record), spool.put(results), {}, human_scores=_human(record)
        )
        for task_id, record, results in read_results(file)
    ]
    if not rows:
        raise UsageError(f"{file} holds no results")
    language = str(summary.get("language") or rows[0].record.get("language") or file.parent.parent.parent.name).lower()
    variant = file.stem.removeprefix(_RESULTS).strip("_")
    mutation = summary.get("mutation") or any(each.verdict.mutation for row in rows for each in row.results.values())
    benchmark = registry.benchmark(Judging(benchmark=summary.get("benchmark", "unit"), mutation=bool(mutation)))
    tasks = []
    for row in rows:
        verdicts = row.verdicts
        scores = {name: each for name, each in benchmark.metrics([verdicts], 1).items() if each is not None}
        weights, has_gain = benchmark.weights(verdicts), any(each.gain for each in verdicts)
        tasks.append(replace(row, language=language, scores=scores, weights=weights, has_gain=has_gain))
    model = f"{file.parent.name} {variant}".strip()
    return ResultSet(file, language, file.parent.parent.name, model, summary, tasks, benchmark)


def _judged(result_set: ResultSet) -> set[object]:
    return {result_set.key_of(task) for task in result_set.tasks if task.scores}


def _human(record: Record) -> dict[str, float]:
    """Someone else's records may use the key for something else."""
    if "human_baseline" in record:
        with suppress(ValidationError):
            baseline = HumanBaseline.model_validate(record["human_baseline"])
            return {"line_coverage": baseline.line_coverage, "mutation_score": baseline.mutation_score}
    return {}


def _naming_part(record: Record) -> Record:
    named: Record = {key: record[key] for key in ("language", "file_path", "function_name", "origin") if key in record}
    return {**named, "start_line": (record.get("function_component") or {}).get("start_line")}
