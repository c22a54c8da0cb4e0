"""What asking for a tool's tests and asking for the tool have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pytest_xrepotest.benchmarks import feedback, replies
from pytest_xrepotest.benchmarks.base import Benchmark, JudgingContext
from pytest_xrepotest.benchmarks.feedback import steady_log
from pytest_xrepotest.benchmarks.suite import TEMPLATES, runner, submissions
from pytest_xrepotest.benchmarks.suite.options import SuiteOptions
from pytest_xrepotest.benchmarks.suite.replay import RunFolder, place_of
from pytest_xrepotest.benchmarks.suite.scoring import unskipped
from pytest_xrepotest.benchmarks.suite.tasks import records, tool_tasks
from pytest_xrepotest.benchmarks.suite.tasks.records import AnswerKey
from pytest_xrepotest.benchmarks.suite.workspace import ToolWorkspace
from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.environments.privacy import private_files
from pytest_xrepotest.errors import BadArchive, HarnessError, UsageError
from pytest_xrepotest.prompts.context.enricher import KEYS
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Files, Language, Model, Repositories, Sandbox, Workspace
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Judging, Prompting
from pytest_xrepotest.store.archives import pack_compressed, walk_folder
from pytest_xrepotest.store.trees import Executable
from pytest_xrepotest.store.untrusted import unpack_checked
from pytest_xrepotest.tasks import LoadingContext, TaskSet

_QUOTED_BYTES = 20_000
_MOST_SURVIVORS = 10


class SpecificationBenchmark(Benchmark):
    agent_template = TEMPLATES / "agent.md.jinja"
    #: What a run folder calls an answer, the script that it must hold, and the attachment that is a good one.
    archive: ClassVar[str]
    script: ClassVar[str]
    reference: ClassVar[str]
    template: ClassVar[Path]
    result_files: "staticmethod[[str, Verdict], dict[str, bytes]]"

    def __init__(self, settings: Judging) -> None:
        super().__init__(settings)
        self._options = settings.options(SuiteOptions)

    def tasks(self, context: LoadingContext) -> TaskSet:
        settings = context.settings
        if settings.min_coverage or settings.min_branch_coverage or settings.mutation_tool or settings.reruns:
            raise UsageError(f"the benchmark {settings.benchmark} has no coverage, mutation tool or reruns")
        return tool_tasks(context).changed(self._reference_answer)

    def takes(self, task: Task) -> bool:
        return records.KEY in task.attachments

    def prompt(self, task: Task, language: Language) -> Prompt:
        values = {"task": task, "language": language, "has_own_image": bool(origin_of(task).image)}
        user = render(TEMPLATES / "task.md.jinja", **values, written=self.written, assets=list(_assets(task)))
        return Prompt(system=render(self.template, **values), user=user)

    def prompt_mode(self, prompting: Prompting) -> None:
        if prompting.mode in (*KEYS, "file_context"):
            raise UsageError(f"the mode {prompting.mode} quotes source code, and a tool's task has none")

    def replay(self, path: Path) -> Model | None:
        return RunFolder(path, self.archive, self.script) if path.is_dir() else None

    def workspace(self, sandbox: Sandbox, language: Language, task: Task, repositories: Repositories) -> Workspace:
        program = repositories.attachment(task, records.EXECUTABLE) if self._options.with_binary else b""
        # A script cannot be run without being read, so an agent gets only a compiled program.
        if has_tool := program.startswith(b"\x7fELF"):
            runner.install(sandbox, program, 0)
        return ToolWorkspace(sandbox, setup_for(language), has_tool=has_tool)

    def agent_identity(self) -> Mapping[str, object]:
        return {"with_binary": True} if self._options.with_binary else {}

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        if answer.form == "reply" and (refusal := replies.too_long(answer)):
            return refusal
        try:
            return submissions.text_to_judge(answer) or self._nothing_in(answer)
        except BadArchive as error:
            return self._refused(error, "")

    def target(self, task: Task) -> object:
        return task.metadata["content"]

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        shown = submission if submission == submissions.REFERENCE else ""
        try:
            files = self._reference(task, context) if shown else submissions.bundle_of(submission)
            shown = shown or submissions.listing(submission, files)
            return self._judge(task, files, context).model_copy(update={"test": shown})
        except BadArchive as error:
            return self._refused(error, shown)

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        starts = {"": {runner.RUN_SCRIPT: Executable((runner.DRIVERS / "control.sh").read_bytes())}}
        with runner.open_runner(context, task, starts, 60) as suite_runner:
            run = suite_runner.run(context.repositories.attachment(task, records.EXECUTABLE), 0)
        if run.statuses != {"starts": "passed"} or not run.invoked:
            raise HarnessError(f"the tool {task.task_id} does not start in its image\n{run.log}")
        return Verdict(outcome=Outcome.PASSED)

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        if not feedback.causes(verdict, gates):
            return None
        mutants = verdict.mutation.mutants if verdict.mutation and verdict.outcome is Outcome.PASSED else ()
        survivors = [each.diff for each in mutants if each.diff][:_MOST_SURVIVORS]
        text = render(TEMPLATES / "repair.md.jinja", verdict=verdict, log=steady_log(verdict), survivors=survivors)
        return Advice(text=text, shows_mutants=bool(survivors))

    def files(self, task: Task, sample: int, answer: Answer | None, verdict: Verdict) -> Mapping[str, bytes]:
        """These files let TestSuiteBench and `replay:` read the results folder as a run folder."""
        if verdict.outcome is Outcome.HARNESS_ERROR:
            return {}
        files = self.result_files(str(task.task_id), verdict)
        with suppress(BadArchive):
            if answer and (text := submissions.text_to_judge(answer)) not in ("", submissions.REFERENCE):
                files[self.archive] = pack_compressed(submissions.bundle_of(text))
        return {f"{place_of(task.task_id, sample)}/{name}": content for name, content in files.items()}

    @abstractmethod
    def _judge(self, task: Task, files: Files, context: JudgingContext) -> Verdict:
        """Files that cannot be judged must raise `BadArchive` before anything runs."""

    @abstractmethod
    def _reference(self, task: Task, context: JudgingContext) -> Files: ...

    def _reference_answer(self, task: Task) -> dict[str, str]:
        """A published answer is fetched only when it is judged."""
        if self.reference not in task.attachments:
            return {}
        archive = None if origin_of(task).image else task.attachments[self.reference]()
        fits = archive is not None and len(archive) <= submissions.MOST_ARCHIVE_BYTES
        return {"reference_answer": submissions.as_answer(archive).text if fits else submissions.REFERENCE}

    def _nothing_in(self, answer: Answer) -> Verdict:
        if answer.limit is None and "```" in answer.text:
            return Verdict(outcome=Outcome.NO_CODE, reason=f"no block of the reply names a file, such as {self.script}")
        return replies.nothing_in(answer, self.written)

    def _refused(self, error: BadArchive, shown: str) -> Verdict:
        return Verdict(outcome=Outcome.BAD_ARCHIVE, reason=f"the {self.written} is refused: {error}", test=shown)


def setup_for(language: Language) -> str:
    return language.tool_builder.shell_setup if language.tool_builder else ""


def key_of(task: Task, context: JudgingContext) -> AnswerKey:
    return AnswerKey.model_validate_json(context.repositories.attachment(task, records.KEY))


def attached_bundle(task: Task, name: str, context: JudgingContext) -> Files:
    try:
        return unpack_checked(context.repositories.attachment(task, name), trusted=True)
    except BadArchive as error:
        raise HarnessError(f"the archive with the {name} of {task.task_id} is refused: {error}") from error


def reference_branches(task: Task, context: JudgingContext) -> runner.Branches:
    """The branches of the reference tests that have a test which counts."""
    key = key_of(task, context)
    try:
        branches = runner.branches_of(attached_bundle(task, records.TESTS, context))
    except BadArchive as error:
        raise HarnessError(f"the reference tests of {task.task_id} are refused: {error}") from error
    if key.expected is None or "" in branches:
        return branches
    active = {test.partition("/")[0] for test in unskipped(key.expected, key.skipped)}
    if missing := active - branches.keys():
        raise HarnessError(f"the reference tests of {task.task_id} lack the branch {min(missing)}")
    return {name: files for name, files in branches.items() if name in active}


def _assets(task: Task) -> Iterator[tuple[str, str | None]]:
    """The files beside a specification, each with its text if that is short."""
    folder = task.repository_folder
    for path in walk_folder(folder, set(map(folder.joinpath, private_files(folder)))) if folder else ():
        if folder and path.is_file() and not path.is_symlink() and path != folder / records.SPECIFICATION:
            content = path.read_bytes() if path.stat().st_size <= _QUOTED_BYTES else b"\0"
            yield path.relative_to(folder).as_posix(), None if b"\0" in content else content.decode(errors="replace")
