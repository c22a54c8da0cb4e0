"""Finds the tasks and the repositories that stored results came from."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Task
from pytest_xrepotest.results.reading import summary_beside
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.store.archives import unpack_files
from pytest_xrepotest.store.files import read_json


def suite_of(results: Path, *, has_repos: bool) -> str:
    """Unless it is a published one, the rows themselves are the task file."""
    suite = read_json(summary_beside(results)).get("suite", {}).get("name", "official")
    return str(suite if suite in ("starter", "official") and not has_repos else results)


def files_of(plan: Plan, task: Task) -> AbstractContextManager[Files]:
    # A folder needs no engine, which `plan.provider` would look for.
    if not task.repository_in_image:
        return nullcontext(unpack_files(plan.repositories.archive(task)))
    return Environments(plan.provider, plan.repositories).files(plan.registry.language(task.language), task)
