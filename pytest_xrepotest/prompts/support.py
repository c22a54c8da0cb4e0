"""Tells a model what its test will find around it: the language's version, test libraries and helpers."""

import re
from functools import cached_property

from pydantic import TypeAdapter

from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import HarnessError, InstallFailed, StorageError, UsageError
from pytest_xrepotest.prompts.budget import most_within
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Inventory, Language, Support
from pytest_xrepotest.records import Prompt, Task
from pytest_xrepotest.store.code_digests import context_digest
from pytest_xrepotest.store.digests import digest

TEMPLATE = "support.md.jinja"
#: With no budget, a large project's lists must still leave the task in view.
_MOST_LIBRARIES, _MOST_HELPERS, _HELPER_CHARACTERS = 30, 40, 200
_INVENTORY_LINES = re.compile(r"^(The test runs on|Installed for tests:) .*\n?", re.MULTILINE)
_INVENTORY = TypeAdapter(Inventory)


class SupportNotes:
    def __init__(self, resources: Resources, budget: int | None) -> None:
        self._resources = resources
        self._budget = budget

    def added_to(self, standard: Prompt, task: Task, language: Language) -> Prompt:
        """A repository that comes with its image gets none, so that a prompt never waits for gigabytes."""
        if language.support is None or task.repository_folder is None:
            return standard
        inventory = self._inventory(task, language, language.support)
        libraries = inventory.libraries[:_MOST_LIBRARIES]
        named = language.support.helpers(self._resources.repositories.files(task), task.path_in_repository)
        usable = [each for each in named if each not in inventory.unusable]
        helpers = [" ".join(each.split())[:_HELPER_CHARACTERS] for each in usable[:_MOST_HELPERS]]

        def with_facts(count: int) -> Prompt:
            lists = {"libraries": libraries[: count - 1], "helpers": helpers[: max(0, count - 1 - len(libraries))]}
            note = render(TEMPLATE, language=language, version=inventory.version, **lists) if count else ""
            return Prompt(system=standard.system, user=f"{standard.user}\n\n{note}") if note else standard

        return most_within(self._budget, with_facts, 1 + len(libraries) + len(helpers))

    @cached_property
    def _environments(self) -> Environments | None:
        """None on a machine that only writes prompts."""
        try:
            return self._resources.environments()
        except UsageError:
            return None

    def _inventory(self, task: Task, language: Language, support: Support) -> Inventory:
        environments, cache = self._environments, self._resources.cache
        if environments is None:
            return Inventory()
        try:
            key = digest(context_digest(), environments.identity(language, task))
        except (InstallFailed, UsageError):
            # A run says why, when it prepares the repository.
            return Inventory()
        if (kept := cache.get("inventories", key)) is None:
            kept = _INVENTORY.dump_json(_looked_up(environments, task, language, support)).decode()
            cache.put("inventories", key, kept)
        return _INVENTORY.validate_json(kept)


def differ_only_in_inventory(one: str, other: str) -> bool:
    """As two prompts do when a library that no lock file pins had a release in between."""
    return _INVENTORY_LINES.sub("", one).rstrip() == _INVENTORY_LINES.sub("", other).rstrip()


def _looked_up(environments: Environments, task: Task, language: Language, support: Support) -> Inventory:
    try:
        with environments.whole(language, task) as (sandbox, files):
            return support.inventory(sandbox, files)
    except HarnessError as error:
        # After a fault that passes, the next run would write another prompt, and pay for it again.
        if error.transient or isinstance(error, StorageError):
            raise
        return Inventory()
