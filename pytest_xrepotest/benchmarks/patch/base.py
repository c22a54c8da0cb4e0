"""What benchmarks share whose tasks are real fixes."""

from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.benchmarks.patch import modes
from pytest_xrepotest.benchmarks.patch.tasks import FIX, Part, fix_tasks
from pytest_xrepotest.benchmarks.patch.workspace import PatchWorkspace
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.roles import Role
from pytest_xrepotest.prompts.context.enricher import KEYS
from pytest_xrepotest.protocols import Language, PromptMode, Repositories, Sandbox, Workspace
from pytest_xrepotest.records import Task
from pytest_xrepotest.settings import Prompting
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks import LoadingContext, TaskSet

_LONGEST_FILE_NAME = 120


class FixBenchmark(Benchmark):
    #: The listing of its starter tasks.
    starter: ClassVar[Path]
    #: The part of a fix that answers its task.
    reference: ClassVar[Part]
    #: What a user who asks for mutants or for a gate on coverage is told.
    why_no_gates: ClassVar[str]
    #: The kinds of files that the mode `standard` quotes.
    shown_roles: ClassVar[tuple[Role, ...]] = ("code",)

    def tasks(self, context: LoadingContext) -> TaskSet:
        settings = context.settings
        if settings.mutation or settings.min_coverage or settings.min_branch_coverage:
            raise UsageError(self.why_no_gates)
        return fix_tasks(context, self.starter, reference=self.reference)

    def takes(self, task: Task) -> bool:
        return FIX in task.attachments

    def prompt_mode(self, prompting: Prompting) -> PromptMode | None:
        if prompting.mode in KEYS:
            raise UsageError(
                f"the mode {prompting.mode} needs a function; "
                f"the benchmark {self.settings.benchmark} has standard and file_context"
            )
        is_own = prompting.mode in ("standard", "file_context")
        return partial(modes.with_repository, prompting, roles=self.shown_roles) if is_own else None

    def workspace(self, sandbox: Sandbox, language: Language, task: Task, repositories: Repositories) -> Workspace:
        return PatchWorkspace(sandbox, language, repositories.archive(task))

    def target(self, task: Task) -> object:
        return task.metadata.get("fix_digest")


def file_name(task: Task) -> str:
    """Its id, as the name of a file or a folder."""
    name = quote(str(task.task_id), safe="")
    name = name if name.strip(".") else name.replace(".", "%2E")
    return name if len(name) <= _LONGEST_FILE_NAME else f"{name[:_LONGEST_FILE_NAME]}-{digest(name)[:8]}"
