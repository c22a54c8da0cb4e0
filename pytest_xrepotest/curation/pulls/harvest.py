"""Makes a raw task of a merged change, if it passes the checks."""

import re
from dataclasses import replace
from datetime import date

from pytest_xrepotest.curation.pulls.candidates import Opened
from pytest_xrepotest.curation.pulls.checks import Thresholds, issues_of, new_names
from pytest_xrepotest.curation.pulls.merges import Pull
from pytest_xrepotest.curation.pulls.paths import Paths, modules_of
from pytest_xrepotest.curation.pulls.records import Dropped, RawTask, TaskType

DEFAULT_CUTOFF = date(2024, 4, 1)
#: The first pattern that fits gives the type.
_TYPES: dict[TaskType, str] = {
    "bugfix": r"\b(fix(e[sd]|ing)?|bug(s|fix)?|errors?|crash(e[sd])?|regressions?|incorrect(ly)?|wrong(ly)?)\b",
    "refactor": r"\b(refactor|clean|reorgani[sz]|restructur|simplif)",
    "architectural": r"\b(architect|redesign|migrat|overhaul|rewrit)",
}
#: A shorter issue is not used as a description.
_LEAST_ISSUE_CHARACTERS = 50
#: Release notes mention hundreds of issues, and each costs a request.
_MOST_ISSUES_TRIED = 3
_MOST_PATCH_CHARACTERS = 5_000_000


def instance_id(repository: str, pull: Pull) -> str:
    return f"{repository.replace('/', '__')}__{pull.number or pull.fix[:12]}"


def raw_task(repository: Opened, pull: Pull, paths: Paths, thresholds: Thresholds, cutoff: date) -> RawTask:
    """Raises `Dropped` at the first check that it fails."""
    clone, base = repository.clone, pull.base()
    changed = clone.changed(base, pull.fix)
    thresholds.check_files(changed)
    layers = sorted(set(filter(None, map(paths.layer, changed))))
    thresholds.check_layers(layers)
    pull = replace(pull, body=_without_comments(pull.body))
    issue, description = _described(pull, repository.name)
    thresholds.check_linkage(pull, description, issue)
    both_names = clone.changed(base, pull.fix, renames=False)
    thresholds.check_leakage(description, new_names(paths, both_names, clone.files(base), clone.files(pull.fix)))
    if len(patch := clone.diff(base, pull.fix)) > _MOST_PATCH_CHARACTERS:
        raise Dropped("files", f"its diff has over {_MOST_PATCH_CHARACTERS:,} characters")
    return RawTask(
        instance_id=instance_id(repository.name, pull),
        repo_url=repository.url,
        repo_path=repository.path,
        repo_full_name=repository.name,
        base_commit=base,
        fix_commit=pull.fix,
        pr_number=pull.number,
        pr_title=pull.title,
        pr_url=pull.url,
        issue_number=issue,
        task_description=description,
        task_type=_type_of(pull),
        gold_patch=patch,
        changed_files=changed,
        changed_modules=modules_of(changed),
        layers_touched=layers,
        languages=sorted(set(filter(None, map(paths.language_title, changed)))),
        temporal_metadata={
            "pr_created": pull.created.isoformat(),
            "post_cutoff": pull.created.date() >= cutoff,
        },
    )


def _described(pull: Pull, repository: str) -> tuple[int | None, str]:
    """The linked issue's number and its text. The pull request's own text stands in for a missing one."""
    own = f"{pull.title}\n\n{pull.body}".strip()
    numbers = issues_of(pull, repository)
    if pull.issue is None:
        return next(iter(numbers), None), own
    for number in numbers[:_MOST_ISSUES_TRIED]:
        if issue := pull.issue(number):
            title, body = issue[0], _without_comments(issue[1])
            return number, f"{title}\n\n{body}" if len(body) > _LEAST_ISSUE_CHARACTERS else own
    return None, own


def _without_comments(text: str) -> str:
    """A template's hints, such as "Fixes #123", stay in a text that nobody filled in."""
    return re.sub(r"(?s)<!--.*?-->", "", text).replace("\r\n", "\n").strip()


def _type_of(pull: Pull) -> TaskType:
    """The title goes first, since nearly every body says "fixes" of its issue."""
    fitting = (kind for text in (pull.title, pull.body) for kind in _TYPES if re.search(_TYPES[kind], text, re.I))
    return next(fitting, "feature")
