"""The `preprocess` stage: from replies to the tests that they hold."""

from pathlib import Path

from pytest_xrepotest.benchmarks.replies import too_long
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.replay import read_row
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import TaskId, encodable, id_order, normal_id
from pytest_xrepotest.results import rows
from pytest_xrepotest.store.jsonl import Record, read_records, write_records
from pytest_xrepotest.tasks.selection import Selection


def processed_path(responses: Path) -> Path:
    """XRepoTest's rule. Only the last `responses` counts, since a user's own folders may have that name too."""
    folders = list(responses.parent.parts)
    if "responses" in folders:
        folders[len(folders) - 1 - folders[::-1].index("responses")] = "results"
    return Path(*folders, responses.name.replace("prompts_responses", "processed"))


def preprocess(
    responses: Path, processed: Path, language: Language, selection: Selection | None, most_tests: int
) -> int:
    """Return the number of rows. Where a task is not at hand, its prompt shows the code that a reply may echo."""
    if processed.resolve() == responses.resolve():
        raise UsageError(f"the tests would replace the replies in {responses}; name another --output_directory")
    entries = selection.entries_in(language.name) if selection else {}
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
            if selection and task_id in entries:
                code = selection.benchmark.submission(selection.task(entries[task_id]), answer, language)
            elif selection and selection.settings.benchmark != "unit":
                raise UsageError(f"{place}: unknown task_id {task_id!r}; --tasks names the suite")
            else:
                code = too_long(answer) or extract_test(answer, prompt, language)
            tests[sample] = rows.as_code(answer, code if isinstance(code, str) else "")
        found[task_id] = place, rows.processed_row(task_id, tests, row.source, min(most_tests, samples_in(record)))
    write_records(processed, (found[task_id][1] for task_id in sorted(found, key=id_order)))
    return len(found)


def samples_in(record: Record) -> int:
    response = record.get("response")
    return len(response) if isinstance(response, list) else int(response is not None)
