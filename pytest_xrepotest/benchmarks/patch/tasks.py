"""Turns real fixes into tasks. The fix and its tests travel as an attachment, which no prompt or result holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.benchmarks.patch import releases, swe_bench
from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.environments.own_tests import origin_for_tests
from pytest_xrepotest.environments.patches import fix_between, language_of
from pytest_xrepotest.errors import NotApplied, UsageError
from pytest_xrepotest.languages import pytest_xrepotest_languages
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import Task, normal_id, printable
from pytest_xrepotest.store import git
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import read_records
from pytest_xrepotest.store.trees import changes_between
from pytest_xrepotest.tasks import Entry, LoadingContext, TaskSet, faults_at, official, starter
from pytest_xrepotest.tasks.files import encodable_value
from pytest_xrepotest.tasks.pinned import CORE

#: The attachment: the task's record, with the source in `gold_patch` and the tests in `test_patch`.
FIX = "fix"
_DECISIVE = {"gold_patch", "test_patch", "fail_to_pass", "pass_to_pass", "test_command", "junit_file"}
_CHANGED_FILE = re.compile(r'^\+\+\+ "?(?:b/)?([^\t"\r\n]+)', re.MULTILINE)
_TITLE_CHARACTERS = 80
Part = Literal["gold_patch", "test_patch"]


def fix_tasks(context: LoadingContext, listing: Path, *, reference: Part) -> TaskSet:
    """`listing` holds the starter's. `reference` is the part of a fix that answers its task."""
    settings = context.settings
    if settings.tasks in (official.NAME, CORE):
        raise UsageError(
            f"{settings.benchmark} has no {settings.tasks} tasks; use `starter`, or run `xrepotest curate`"
        )
    if settings.tasks == starter.NAME:
        return TaskSet.of(_starter(context, listing, reference), settings.lang, [listing], starter.NAME)
    files = context.files("*.jsonl", "*.json")
    entries = (entry for file in files for entry in _in_file(file, context, reference))
    return TaskSet.of(entries, settings.lang, files, ids_by_language=False)


def _starter(context: LoadingContext, listing: Path, reference: Part) -> Iterator[Entry]:
    for each in releases.fixes_in(listing):
        place, fetch = f"starter task {each.id}", partial(releases.as_pull_request, each, context)
        name, version = each.library.name, partial(digest, each.model_dump(mode="json"))
        load = partial(_load, place, name, context.language_for(each.language), fetch, reference)
        yield Entry(each.language, each.id, name, _title(each.issue), load, version)


def _in_file(file: Path, context: LoadingContext, reference: Part) -> Iterator[Entry]:
    for line, values in read_records(file, "task file"):
        place = f"{file}:{line}"
        if "focal_code" in values:
            raise UsageError(f"{place}: this is a task of the benchmark `unit`, not of `{context.settings.benchmark}`")
        with faults_at(place):
            given = swe_bench.in_our_keys(values) if swe_bench.is_swe_bench(values) else values
        record = checked(PullRequest, encodable_value(given), place)
        with faults_at(place):
            language = _language(record, context.language_for)
        task_id, title = normal_id(record.instance_id), _title(record.task_description)
        content = record.model_dump(include={"instance_id", "base_commit", "task_description", *_DECISIVE})
        fetch = partial(_checked_out, record, file.parent, context.settings.repos)
        load = partial(_load, place, record.repository, language, fetch, reference)
        yield Entry(language.name, task_id, record.repository, title, load, partial(digest, content), place)


def _language(record: PullRequest, language_for: Callable[[str], Language]) -> Language:
    """The language that the record names, or else that of the changed files, or else one of its `languages`."""
    known = []
    for name in [record.language] if record.language else [*pytest_xrepotest_languages(), *record.languages]:
        with suppress(UsageError):
            known.append(language_for(name.lower()))
    changed = _CHANGED_FILE.findall(f"{record.test_patch}\n{record.gold_patch}")
    named = (record.language, *map(str.lower, record.languages))
    found = language_of(changed, known) or next((each for each in known if each.name in named), None)
    if record.test_command:
        return found or Other()
    if found is None or found.own_tests is None:
        cause = f"no plugin runs tests in {record.language!r}" if record.language else "its `language` is not known"
        raise UsageError(f"{cause}, so it needs a `test_command`")
    return found


def _checked_out(record: PullRequest, beside: Path, repos: Path | None) -> tuple[PullRequest, Path]:
    """A clone in `repos` takes the place of the record's own."""
    clone = repos / record.repository if repos else None
    place = clone if clone and clone.is_dir() else git.located(record.repo_url, beside)
    return record, git.snapshot(place, record.base_commit)[0]


def _load(
    place: str, repository: str, language: Language, fetch: Callable[[], tuple[PullRequest, Path]], reference: Part
) -> Task:
    """`fetch` gives the record, and the folder that holds the repository before the fix."""
    with faults_at(place):
        record, folder = fetch()
        base = tree_of(folder)
        record, edited = _split(record, base, language)
        origin = origin_for_tests(base, repository, record.setup, record.docker_image)
    about = {
        "repo_url": git.without_credentials(record.repo_url),
        "base_commit": record.base_commit,
        "required_files": [path for path in dict.fromkeys((*edited, *record.required_files)) if path in base],
        "fix_digest": digest(record.model_dump(include=_DECISIVE)),
    }
    hidden = record.model_copy(update={"repo_url": about["repo_url"]})
    return Task(
        task_id=normal_id(record.instance_id),
        function_name=_title(record.task_description),
        file_path=f"{repository}/",
        focal_code=record.task_description,
        language=language.name,
        metadata=about,
        origin=origin,
        reference_answer=getattr(record, reference),
        repository_folder=folder,
        attachments={FIX: lambda: hidden.model_dump_json().encode()},
    )


def _split(record: PullRequest, base: Files, language: Language) -> tuple[PullRequest, Sequence[str]]:
    """The record with its tests apart from its fix, and the paths of the source files that the fix changes."""
    trees = {}
    for key in ("gold_patch", "test_patch"):
        try:
            trees[key] = apply_diff(base, getattr(record, key))
        except NotApplied as error:
            raise UsageError(
                f"its {key} does not apply to {record.base_commit}, which must be the commit before the fix: {error}"
            ) from error
    if record.test_patch:
        return record, list(changes_between(base, trees["gold_patch"]))
    fix = fix_between(base, trees["gold_patch"], language)
    if not fix.source:
        raise UsageError("its gold_patch changes only tests and their configuration")
    return record.model_copy(update={"gold_patch": fix.source, "test_patch": fix.tests}), fix.source_files


def _title(issue: str) -> str:
    return printable(issue.strip().splitlines()[0].strip("# \t"))[:_TITLE_CHARACTERS] or "issue"
