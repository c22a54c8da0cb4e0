"""What the report's script gets to show."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from pytest_xrepotest.analysis import gains, leaderboard
from pytest_xrepotest.analysis.failures import classify
from pytest_xrepotest.analysis.result_sets import Leaderboard, ResultSet, TaskResult, tasks_in
from pytest_xrepotest.benchmarks.base import KILLED, Benchmark
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import TaskId, Verdict, id_order, normal_id
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.store.spool import SpooledDict

_Answered = list[tuple[int, ResultSet, TaskResult]]


def board_data(board: Leaderboard, language_for: Callable[[str], Language]) -> Record:
    metrics, entrants, benchmark = leaderboard.metrics_of(board), list(board.entrants), board.benchmark
    scopes = leaderboard.scopes(board, leaderboard.MEAN)
    tasks, answers, gained = [], [], []
    for at, answered in enumerate(_by_task(board)):
        first = answered[0][2]
        names = (first.task_id, first.record.get("file_path"), first.record.get("function_name"))
        tasks.append([first.language, *map(str, names)])
        for entrant, _, task in answered:
            verdict = _furthest(task, benchmark).verdict
            failure = classify(verdict, language_for(task.language)) if benchmark.has_failure_kinds else None
            values = [None if metric not in task.scores else round(task.scores[metric], 1) for metric in metrics]
            stage, flags = _stage(verdict, benchmark), [flag.value for flag in verdict.flags]
            answers.append([at, entrant, verdict.outcome.value, stage, failure and failure.value, values, flags])
            if gain := gains.best_gain(task):
                gained.append([at, entrant, gains.counts(gain)])
    return {
        "title": board.title,
        "note": leaderboard.note(board),
        "metrics": metrics,
        "written": benchmark.written,
        "stages": [each for each in benchmark.stages if each != KILLED or "mutation_score" in metrics],
        "entrants": entrants,
        "standings": {
            scope: [_standing(each, entrants, benchmark) for each in leaderboard.standings(board, scope)]
            for scope in scopes
        },
        "human": {
            scope: {"name": found.entrant, "compared": len(found.compared), "estimates": _estimates(found)}
            for scope in scopes
            if (found := leaderboard.human_standing(board, scope))
        },
        "tasks": tasks,
        "answers": answers,
        "gains": gained,
        "gain_columns": gains.COLUMNS,
        "gain_note": gains.NOTE,
    }


def details(board: Leaderboard) -> Iterator[Record]:
    """In the order of the board's tasks."""
    rows_of = cache(_rows)
    for answered in _by_task(board):
        shown = []
        for entrant, result_set, task in answered:
            results = task.results
            for sample, result in results.items():
                files = _files(result_set, result.answer.round if result.answer else 1)
                replies, prompts = (rows_of(path).get(task.task_id, {}) for path in files)
                about = {"entrant": entrant, "sample": sample if len(results) > 1 else None}
                shown.append(about | _answer(result, sample, replies, prompts, board.benchmark))
        yield {**_function(answered[0][2].whole_record.get()), "answers": shown}


def _answer(result: Result, sample: int, replies: Record, prompts: Record, benchmark: Benchmark) -> Record:
    answer, texts = result.answer, replies.get("response")
    prompt = [prompts.get("system_prompt"), replies.get("prompt") or prompts.get("prompt"), answer and answer.feedback]
    reply = (texts if isinstance(texts, list) else [texts])[sample : sample + 1]
    return {
        "rounds": [each.verdict.outcome.value for each in result.rounds],
        "prompt": "\n\n".join(map(str, filter(None, prompt))),
        "reply": reply[0] if reply and not (answer and answer.form in ("archive", "files")) else None,
        **result.verdict.model_dump(mode="json", exclude={"details"}),
        "measures": {} if benchmark.has_failure_kinds else benchmark.measures(result.verdict),
    }


def _by_task(board: Leaderboard) -> list[_Answered]:
    found: dict[object, _Answered] = {}
    for entrant, results in enumerate(board.entrants.values()):
        for result_set in results:
            for task in result_set.tasks:
                found.setdefault(result_set.key_of(task), []).append((entrant, result_set, task))
    return sorted(
        found.values(), key=lambda each: (each[0][2].language, each[0][2].repository, id_order(each[0][2].task_id))
    )


def _standing(standing: leaderboard.Standing, entrants: list[str], benchmark: Benchmark) -> Record:
    tasks = tasks_in(standing.results)
    reached = [_stage(_furthest(task, benchmark).verdict, benchmark) for task in standing.compared]
    by_round = zip(*(each.summary.get("rounds", ()) for each in standing.results), strict=False)
    weights = [sum(bool(task.scores) for task in each.tasks) for each in standing.results]
    return {
        "entrant": entrants.index(standing.entrant),
        "counts": leaderboard.counts(tasks),
        "compared": len(standing.compared),
        "estimates": _estimates(standing),
        "tokens": standing.tokens,
        "cost": standing.cost,
        "funnel": [sum(stage > at for stage in reached) for at in range(len(benchmark.stages))],
        "rounds": [
            sum((each[benchmark.ranked[0]] or 0) * weight for each, weight in zip(rounds, weights, strict=True))
            / (sum(weights) or 1)
            for rounds in by_round
        ],
    }


def _estimates(standing: leaderboard.Standing) -> list[list[float] | None]:
    return [[each.value, *(each.interval or ())] if each else None for each in standing.estimates.values()]


def _stage(verdict: Verdict, benchmark: Benchmark) -> int:
    """How many stages it got through."""
    return [*benchmark.reached(verdict), False].index(False)


def _furthest(task: TaskResult, benchmark: Benchmark) -> Result:
    return max(task.results.values(), key=lambda each: (each.verdict.counts, _stage(each.verdict, benchmark)))


def _files(result_set: ResultSet, round_number: int) -> tuple[Path, Path]:
    """Those with the replies and with the prompts. An attempt of XRepoTest's repair has replies of its own."""
    model = result_set.file.parent
    depth = 3 if result_set.benchmark == "unit" else 4
    folder = Path(*model.parts[: -depth - 1], "responses", *model.parts[-depth:])
    name = f"prompts_responses_round{round_number}" if round_number > 1 else "prompts_responses"
    if attempt := result_set.file.stem.partition("attempt")[2].strip("_"):
        name = f"repair/prompts_responses_attempt{attempt}"
    return folder / f"{name}.jsonl", folder.with_name("prompts.jsonl")


def _rows(path: Path) -> Mapping[TaskId, Record]:
    rows = (row for _, row in read_records(path, "file of replies")) if path.is_file() else ()
    return SpooledDict((normal_id(row["task_id"]), row) for row in rows if isinstance(row.get("task_id"), int | str))


def _function(record: Record) -> Record:
    """Its first line is found by the text, since a record's own line numbers can be missing or start from 0."""
    content, code = (str(record.get(key) or "").replace("\r\n", "\n") for key in ("file_content", "focal_code"))
    near, lines, at = int((record.get("function_component") or {}).get("start_line") or 1), [], -1
    while code and (at := content.find(code, at + 1)) >= 0:
        lines.append(content.count("\n", 0, at) + 1)
    first = min(lines, key=lambda line: abs(line - near), default=near)
    opening = content.split("\n")[first - 1] if lines else ""
    return {"code": opening[: len(opening) - len(opening.lstrip())] + code.lstrip(" \t"), "first_line": first}
