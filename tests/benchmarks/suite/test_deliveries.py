"""What is taken from a reply, an archive, a run folder and a report. None of it needs a container."""

import gzip
import tarfile

import pytest

from pytest_xrepotest import UsageError
from pytest_xrepotest.benchmarks.suite import submissions
from pytest_xrepotest.benchmarks.suite.junit import BadReport, cases_in
from pytest_xrepotest.benchmarks.suite.runner import branches_of
from pytest_xrepotest.benchmarks.suite.tests import SuiteBenchmark
from pytest_xrepotest.records import Answer, Task
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store import untrusted
from pytest_xrepotest.store.trees import Executable, Link, is_file
from tests.support.tools import archive, entry

SUITE = SuiteBenchmark(Judging(benchmark="suite"))
TASK = Task(task_id="calc", function_name="calc", file_path="calc/spec.md", focal_code="It adds.", language="other")
RUNS = entry("eval/run.sh", b"true")


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=target)


def files_of(answer):
    bundle = submissions.bundle_of(submissions.text_to_judge(answer))
    return {path: content.decode() for path, content in bundle.items() if is_file(content)}


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (archive(RUNS, entry("../outside")), "'../outside' lies outside"),
        (archive(RUNS, entry("eval/../../outside")), "lies outside"),
        (archive(RUNS, entry("/tmp/outside")), "'/tmp/outside' lies outside"),
        (archive(RUNS, link("out", "/tmp"), entry("out/file")), "'out/file' would be written through the link 'out'"),
        (archive(entry("out/file"), link("./out", ".."), RUNS), "through the link 'out'"),
        (archive(RUNS, link("copy", "../executable", tarfile.LNKTYPE)), "lies outside"),
        (archive(RUNS, link("copy", "executable", tarfile.LNKTYPE)), "hard link to a file that the archive lacks"),
        (archive(RUNS, entry("disk", type=tarfile.BLKTYPE)), "'disk' is a device"),
        (archive(RUNS, entry("x" * 300)), "too long for a file"),
        (archive(RUNS, entry("zeros", bytes(2**21))), "it expands to over 1 MiB"),
        (archive(entry("a", bytes(600_000)), link("b", "a", tarfile.LNKTYPE)), "it expands to over 1 MiB"),
        (archive(entry("run.sh")), "it has no file eval/run.sh"),
        (archive(link("eval/run.sh", "/bin/true")), "it has no file eval/run.sh"),
        (archive(RUNS)[:-20], "not a whole tar archive"),
        (gzip.compress(b"text" * 500), "not a whole tar archive"),
        (b"PK\x03\x04", "not a whole tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_before_anything_runs(monkeypatch, packed, cause):
    monkeypatch.setattr(untrusted, "MOST_BYTES", 2**20)
    verdict = SUITE.judge(TASK, submissions.as_answer(packed).text, None, context=None)
    assert (verdict.outcome.value, cause in verdict.reason) == ("bad_archive", True)


def test_an_archive_keeps_its_links_and_loses_its_own_program_and_report():
    own = (entry("./executable"), entry("eval/results.xml"), link("eval/fixture", "/nowhere"))
    script = entry("./eval/run.sh", b"pytest --timeout-method=thread", mode=0o644)
    (files,) = branches_of(untrusted.unpack_checked(archive(script, *own))).values()
    assert {path: (type(content), content) for path, content in files.items()} == {
        "eval/run.sh": (Executable, b"pytest --timeout-method=signal"),
        "eval/fixture": (Link, b"/nowhere"),
    }


@pytest.mark.parametrize(
    "opening",
    [
        "```sh eval/run.sh",
        "```eval/run.sh",
        "```bash:eval/run.sh",
        '```sh title="./eval/run.sh"',
        "### `eval/run.sh`\n\n```sh",
        "**File: /workspace/eval/run.sh**\n```",
        "1. eval/run.sh:\n```sh",
        "The script `eval/run.sh` starts it all:\n```sh",
        "<think>\n```sh eval/draft.sh\nno\n```\n</think>\n```sh eval/run.sh",
        "```sh eval/run.sh\nan earlier version\n```\n```sh eval/run.sh",
    ],
)
def test_a_reply_names_its_files_in_any_usual_way(opening):
    reply = f"Sure.\n\n{opening}\none\ntwo\n```\n```\nan example of its output\n```".replace("\n", "\r\n")
    assert files_of(Answer(text=reply)) == {"eval/run.sh": "one\ntwo\n"}


def test_a_file_may_hold_a_fence():
    assert files_of(Answer(text="````md a.md\n```\ninside\n```\n````")) == {"a.md": "```\ninside\n```\n"}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "the reply holds no code"),
        (submissions.REFERENCE, "the reply holds no code"),
        ("```python\nassert True\n```", "no block of the reply names a file, such as eval/run.sh"),
    ],
)
def test_a_reply_without_a_file_is_no_code(reply, reason):
    verdict = SUITE.submission(TASK, Answer(text=reply), None)
    assert (verdict.outcome.value, verdict.reason) == ("no_code", reason)


def test_a_run_folder_holds_archives_or_their_files(project, monkeypatch):
    project.write("run/packed/tests.tar.gz", "").write_bytes(archive(RUNS))
    project.write("run/packed/tests_untar/eval/run.sh", "stale")
    project.write("run/loose/eval/run.sh", "loose")
    project.write("run/branched/b1/eval/run.sh", "branched")
    project.write("run/huge/tests.tar.gz", "x" * 2**21)
    monkeypatch.setattr(submissions, "MOST_ARCHIVE_BYTES", 2**20)
    model = SUITE.replay(project.folder / "run")
    packed, loose, branched, huge, absent = (
        model.answer(TASK.model_copy(update={"task_id": name}), None, 0)
        for name in ("packed", "loose", "branched", "huge", "absent")
    )
    assert list(map(files_of, (packed, loose, branched))) == [
        {"eval/run.sh": "true"},
        {"eval/run.sh": "loose"},
        {"b1/eval/run.sh": "branched"},
    ]
    assert (SUITE.submission(TASK, huge, None).reason, absent.limit) == (
        "the suite is refused: it is over 1 MiB",
        "missing",
    )
    with pytest.raises(UsageError, match=r"has no TASK/tests\.tar\.gz"):
        SUITE.replay(project.folder / "repos")


def test_a_report_is_read_by_the_published_rules():
    report = b"""<?xml version="1.0" encoding="utf-8"?><testsuites><testcase name="loose"/><testsuite><testsuite>
        <testcase classname="a" name="twice"><failure/></testcase><testcase classname="a" name="twice"/>
        <testcase name="raw"><failure>\x1b[0m \xff</failure><failure/></testcase>
        <testcase name="mixed"><failure/><error/></testcase><testcase name="raised"><error/></testcase>
        <testcase name="later"><skipped/><system-out/></testcase><testcase name="again"><rerunFailure/></testcase>
    </testsuite></testsuite></testsuites>"""
    assert {name: case.status for name, case in cases_in(report).items()} == {
        "loose": "passed",
        "a.twice": "passed",
        "raw": "failure",
        "mixed": "system_error",
        "raised": "error",
        "later": "skipped",
    }


@pytest.mark.parametrize(
    "report",
    [
        b"",
        b"<html/>",
        b"<testsuite><testcase name='cut",
        b"<?xml version='1.0' encoding='unknown'?><testsuite/>",
        b"<testsuite>" * 5000 + b"</testsuite>" * 5000,
        "<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite/>".encode("utf-16"),
    ],
    ids=["empty", "html", "cut", "encoding", "deep", "entities"],
)
def test_anything_else_is_no_report(report):
    with pytest.raises(BadReport):
        cases_in(report)
