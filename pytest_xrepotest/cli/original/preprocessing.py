"""The `preprocess` stage: from replies to the tests that they hold."""

import argparse
import re
from collections import Counter
from pathlib import Path

from pytest_xrepotest.benchmarks.replies import too_long
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.original.folders import language_in_path, twin_in_results
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.replay import read_row
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.records import TaskId, encodable, id_order, normal_id
from pytest_xrepotest.results import rows
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record, read_records, write_records
from pytest_xrepotest.tasks.selection import Selection

#: Of a list of XRepoTest's. Our own samples were asked for, so all of them are kept.
_MOST_TESTS = 10


def run(parsed: argparse.Namespace) -> int:
    source = parsed.input_directory
    target = twin_in_results(source.parent) / source.name.replace("prompts_responses", "processed")
    settings = common.settings_from(parsed, lang=((parsed.language or "").lower() or language_of(source),))
    preprocess(source, parsed.output_directory or target, settings, parsed.max_tests)
    return 0


def preprocess(
    responses: Path, processed: Path, settings: Settings, most_tests: int | None = None, say: Progress = common.show
) -> None:
    """Where a task is not at hand, its prompt shows the code that a reply may echo."""
    if processed.resolve() == responses.resolve():
        raise UsageError(f"the tests would replace the replies in {responses}; name another --output_directory")
    language, selection = common.registry().language(settings.lang[0]), _tasks_at_hand(settings, say)
    entries = selection.by_language.get(language.name, {}) if selection else {}
    found: dict[TaskId, tuple[str, Record]] = {}
    for line, record in read_records(responses, "answers file"):
        place = f"{responses}:{line}"
        try:
            task_id = normal_id(record.get("task_id"))
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from error
        if task_id in found and found[task_id][1]["status"] == "success":
            raise UsageError(f"{place}: task_id {task_id!r} already has an answer at {found[task_id][0]}")
        row = read_row(record, place)
        if row.failure and not row.answers:
            found[task_id] = place, {"task_id": task_id, **rows.failure_fields(encodable(row.failure), listed=True)}
            continue
        prompt = encodable(str(record.get("prompt") or ""))
        tests = {}
        for sample, answer in row.answers.items():
            code: object
            if selection and (task_id in entries or settings.benchmark != DEFAULT_BENCHMARK):
                task = selection.task_with_id(language.name, task_id, place)
                code = selection.benchmark.submission(task, answer, language)
            else:
                code = too_long(answer) or extract_test(answer, prompt, language)
            tests[sample] = rows.as_code(answer, code if isinstance(code, str) else "")
        most = most_tests or (samples_in(record) if "source" in record else _MOST_TESTS)
        found[task_id] = place, rows.processed_row(task_id, tests, row.source, min(most, samples_in(record)))
    write_records(processed, (found[task_id][1] for task_id in sorted(found, key=id_order)))
    say(f"wrote the tests of {len(found)} tasks to {processed}")


def language_of(responses: Path) -> str:
    """The one in the file's path, or else the one that most of its fences name."""
    if named := language_in_path(responses):
        return named
    languages = map(common.registry().language, common.registry().language_names)
    owners = {tag: language.name for language in languages for tag in language.fence_tags}
    replies = (str(record.get("response")) for _, record in read_records(responses, "answers file"))
    votes = Counter(owners[tag] for reply in replies for tag in re.findall(r"```(\w+)", reply.lower()) if tag in owners)
    if not votes:
        raise UsageError(f"neither the path nor the replies of {responses} show their language; add --lang")
    return votes.most_common(1)[0][0]


def samples_in(record: Record) -> int:
    response = record.get("response")
    return len(response) if isinstance(response, list) else int(response is not None)


def _tasks_at_hand(settings: Settings, say: Progress) -> Selection | None:
    try:
        return common.select(settings, say)
    except UsageError as error:
        if settings.benchmark != DEFAULT_BENCHMARK:
            raise
        say(f"warning: {error}. Without the tasks, an echo of the source is known by the prompt alone.")
        return None
