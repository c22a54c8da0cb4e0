"""Task, answer and subset files as people and their tools save them."""

import json

import pytest

from pytest_xrepotest import HarnessError, UsageError, load_tasks
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import jsonl
from tests.support.cases import write_jsonl
from tests.support.project import task_record


def lines(records, between="\n"):
    return between.join(json.dumps(record, ensure_ascii=False) for record in records) + between


def each(change):
    return lambda records: lines([{**record, **change(record)} for record in records]).encode()


SAVED_AS = {
    "bom": lambda records: lines(records).encode("utf-8-sig"),
    "crlf": lambda records: lines(records, "\r\n").encode(),
    "blank-lines": lambda records: ("\n \n" + lines(records, "\n\n")).encode(),
    "no-final-newline": lambda records: lines(records).strip().encode(),
    "utf-16": lambda records: lines(records, "\r\n").encode("utf-16"),
    "utf-16-big-endian": lambda records: ("\ufeff" + lines(records)).encode("utf-16-be"),
    "array": lambda records: json.dumps(records).encode(),
    "indented-array": lambda records: json.dumps(records, indent=2).encode("utf-16"),
    "indented-records": lambda records: "\n".join(json.dumps(record, indent=2) for record in records).encode(),
    "joined-files": lambda records: b"".join(lines([record]).encode("utf-8-sig") for record in records),
    "ids-as-text": each(lambda record: {"task_id": f" {record['task_id']}"}),
    "ids-as-floats": each(lambda record: {"task_id": float(record["task_id"])}),
    "unknown-keys": each(lambda record: {"note": "line\u2028break", "rank": None}),
    "backslashes": each(lambda record: {"file_path": record.get("file_path", "").replace("/", "\\")}),
    "capitals": each(lambda record: {"language": "Ruby"}),
}
every_way = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
TASKS = [task_record(number) for number in range(3)]


def plan_for(project, model="empty", **settings):
    folder = project.folder
    return Plan(
        Settings(model=model, tasks=str(folder / "tasks.jsonl"), repos=folder / "repos", **settings),
        Registry([]),
        print,
    )


def replayed(project):
    plan = plan_for(project, f"replay:{project.folder / 'answers.jsonl'}")
    return [plan.model.answer(plan.task(item.entry), None, 0) for item in plan.items.values()]


@every_way
def test_a_task_file_gives_the_same_experiment(project, save):
    def seen():
        plan = plan_for(project)
        return plan.task_set.digest("ruby"), {
            name: plan.prompter.prompt(plan.task(item.entry)) for name, item in plan.items.items()
        }

    clean = seen()
    (project.folder / "tasks.jsonl").write_bytes(save(TASKS))
    assert seen() == clean


@every_way
def test_an_answers_file_gives_the_same_answers(project, save):
    (project.folder / "answers.jsonl").write_bytes(
        save([{"task_id": 2, "response": "größer"}, {"task_id": 0, "response": "b"}])
    )
    assert [(answer.text, answer.limit) for answer in replayed(project)] == [
        ("b", None),
        ("", "missing"),
        ("größer", None),
    ]


@pytest.mark.parametrize(
    "content",
    [
        *(save([{"task_id": 2}, {"task_id": 0}]) for name, save in SAVED_AS.items() if name != "indented-records"),
        json.dumps({"language": "ruby", "seed": 42, "task_ids": [2, "0"]}, indent=2).encode("utf-16"),
        b"[0, 2]",
        b"0\r\n\r\n2\r\n",
    ],
)
def test_a_subset_file_gives_the_same_tasks(project, content):
    (project.folder / "subset").write_bytes(content)
    assert list(plan_for(project, subset=project.folder / "subset").items) == ["ruby-0-sums-add_0", "ruby-2-sums-add_2"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"task_id": "0"}, r"the id 0 is already used at .*tasks.jsonl:1"),
        ({"task_id": None}, "task_id is missing"),
        ({"task_id": True}, "task_id True is no whole number"),
        ({"focal_code": None}, "focal_code is missing"),
        ({"focal_code": "def gone\nend"}, "sums/lib/sums.rb does not hold"),
        ({"language": "cobol"}, "unknown language 'cobol'; choose from go,"),
        ({"file_path": "other/lib/sums.rb"}, "there is no repository 'other'"),
        ({"file_path": "sums/lib/gone.rb"}, "cannot read"),
        ({"file_path": "sums/../../tasks.jsonl"}, "file_path .* leaves its repository"),
        ({"file_path": "sums\\..\\..\\tasks.jsonl"}, "file_path .* leaves its repository"),
        ({"file_path": "/sums/lib/sums.rb"}, "file_path .* leaves its repository"),
        ({"file_path": "C:\\sums\\sums.rb"}, "file_path .* leaves its repository"),
        ({"file_path": "sums/link.rb"}, "file_path .* leaves its repository through a link"),
        ({"format_version": 2}, "format_version 2 needs a newer"),
        ('{"task_id": 1, "func', "not valid JSON"),
        ("17", "expected a JSON object"),
        ('{"a": ' * 100_000, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_task_is_named_by_file_and_line(project, second, message):
    (project.folder / "repos/sums/link.rb").symlink_to(project.folder / "tasks.jsonl")
    line = second if isinstance(second, str) else json.dumps({**TASKS[1], **second})
    file = project.write("tasks.jsonl", f"{json.dumps(TASKS[0])}\n\n{line}\n")
    with pytest.raises(UsageError, match=f"tasks.jsonl:3: {message}"):
        load_tasks(file, repos=project.folder / "repos")


def test_lines_are_counted_inside_an_array(project):
    file = project.write("tasks.jsonl", f"[\n{json.dumps(TASKS[0])},\n\n{json.dumps(TASKS[0])}\n]")
    with pytest.raises(UsageError, match=r"tasks.jsonl:4: the id 0 is already used at .*:2"):
        load_tasks(file, repos=project.folder / "repos")


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16-le", 1), ("utf-16-be", 1), ("utf-32", 1)])
def test_another_encoding_is_named_rather_than_guessed(project, encoding, line):
    (project.folder / "tasks.jsonl").write_bytes(lines([TASKS[0], {**TASKS[1], "note": "größer"}]).encode(encoding))
    with pytest.raises(UsageError, match=rf"tasks\.jsonl:{line}: this is not UTF-8 .* save it as UTF-8"):
        plan_for(project)


def test_an_oversized_record_is_refused(project, monkeypatch):
    monkeypatch.setattr(jsonl, "MOST_CHARACTERS", 50)
    with pytest.raises(UsageError, match=r"tasks\.jsonl:1: the record has over 50 characters"):
        plan_for(project)


def test_records_without_ids_are_numbered_as_the_original_does(project):
    write_jsonl(
        project.folder / "tasks.jsonl", [{key: task[key] for key in task.keys() - {"task_id"}} for task in TASKS]
    )
    assert [entry.task_id for entry in plan_for(project).task_set.entries] == [0, 1, 2]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"task_id": "0", "response": "b"}, "task_id 0 already has an answer at .*:1"),
        ({"task_id": 9, "response": "b"}, "unknown task_id 9"),
        ({"task_id": 1}, "the row has no `response`"),
        ({"task_id": 1, "response": 5}, "`response` must be text"),
    ],
)
def test_a_bad_answer_is_named_by_file_and_line(project, second, message):
    write_jsonl(project.folder / "answers.jsonl", [{"task_id": 0, "response": "a"}, second])
    with pytest.raises(UsageError, match=f"answers.jsonl:2: {message}"):
        replayed(project)


@pytest.mark.parametrize(
    ("last", "message"), [("9", "unknown task_id 9"), ('"0"', "task_id 0 is already listed at .*:2")]
)
def test_a_bad_subset_id_is_named_by_file_and_line(project, last, message):
    file = project.write("subset.json", f'{{"seed": 9, "task_ids": [\n0,\n{last}\n]}}')
    with pytest.raises(UsageError, match=f"subset.json:3: {message}"):
        plan_for(project, subset=file)


@pytest.mark.parametrize("status", [{"status": "error", "error": "429"}, {}])
def test_a_recorded_failure_is_never_judged_as_a_test(project, status):
    failed = {"task_id": 0, "response": "Error: 429", **status}
    write_jsonl(project.folder / "answers.jsonl", [failed])
    with pytest.raises(HarnessError, match="records a failed call"):
        replayed(project)
    write_jsonl(project.folder / "answers.jsonl", [failed, {"task_id": 0, "response": "retried", "status": "success"}])
    assert replayed(project)[0].text == "retried"


def test_an_id_that_two_languages_have_must_be_told_apart(project):
    folder = project.folder
    write_jsonl(folder / "tasks.jsonl", [{**TASKS[0], "language": name} for name in ("go", "php")])
    for name in ("go", "php"):
        write_jsonl(folder / f"{name}.jsonl", [{"task_id": 0, "response": name}])
    with pytest.raises(UsageError, match="exists in go and php"):
        _ = plan_for(project, f"replay:{folder}/go.jsonl").model
    assert plan_for(project, f"replay:{folder}/{{lang}}.jsonl").model.description.startswith("answers to 2 of 2 tasks")
