"""Runs repositories' own tests: to see that one is healthy, and that a fix turns some of them green."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.curation.pulls.bases import base_and_fix
from pytest_xrepotest.curation.pulls.candidates import Opened, clone_of, if_here
from pytest_xrepotest.curation.pulls.imports import Imports, reading_for
from pytest_xrepotest.curation.pulls.paths import Paths
from pytest_xrepotest.curation.pulls.records import Dropped, RawTask, ScoredRepo, now
from pytest_xrepotest.environments.origins import Setup
from pytest_xrepotest.environments.own_tests import Command, FolderTests, find_fail_to_pass
from pytest_xrepotest.environments.patches import fix_between
from pytest_xrepotest.errors import InstallFailed, NotApplied
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.protocols import Language, SuiteRun
from pytest_xrepotest.store import git
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.tasks.files import encodable_value

_RUNS = 2
_TESTS_NAMED = 3
#: Among tests, files in these languages are data or helpers.
_NOT_RUN = ("CSS", "HTML", "Shell")
_LOG_CHARACTERS = 1500
#: What a validated task takes over from a raw one as it is.
_CARRIED = {
    *("instance_id", "repo_full_name", "pr_number", "pr_title", "pr_url", "issue_number", "task_description"),
    *("task_type", "changed_files", "layers_touched", "languages", "temporal_metadata"),
}


@dataclass(frozen=True)
class Validator:
    folder_tests: FolderTests
    paths: Paths
    # How the user wants tests run. None leaves it to the repository and its language.
    language: Language | None
    command: Command | None
    setup: Setup | None
    image: str | None
    timeout: float

    @property
    def identity(self) -> str:
        return repr((self.language and self.language.name, self.command, self.setup, self.image, self.timeout))

    def with_baseline(self, repository: Opened, repo: ScoredRepo) -> ScoredRepo:
        fault = self._baseline_fault(repository)
        return repo.model_copy(update={"baseline_tests_pass": fault is None, "drop_reason": fault})

    def _baseline_fault(self, repository: Opened) -> str | None:
        """Say why the repository is not healthy, or return None if its tests pass in each of two runs."""
        clone = repository.clone
        folder = git.checkout(clone.folder.as_uri(), clone.head)[0] if repository.path else clone.folder
        try:
            language = self._language([], list(clone.files(clone.head)))
            for number in range(1, _RUNS + 1):
                if not (run := self._run(folder, language, repository.name.rpartition("/")[2])).passed:
                    return f"baseline run {number}: {_fault_of(run)}"
        except Dropped as dropped:
            return dropped.reason
        return None

    def validated(self, raw: RawTask, context_depth: int) -> PullRequest:
        """Raises `Dropped` unless it makes a task."""
        if not all(getattr(raw, f"passes_{gate}_gate") for gate in ("file_count", "layer", "issue_linkage", "leakage")):
            raise Dropped("harvest", "its record says that it failed a gate")
        if not raw.task_description.strip():
            raise Dropped("harvest", "it has no description")
        path = if_here(raw.repo_path)
        clone = clone_of(raw.repo_url, path, None if path else raw.base_commit)
        base, fix_commit = base_and_fix(raw, clone)
        folder = git.checkout(clone.folder.as_uri() if path else raw.repo_url, base)[0]
        files = tree_of(folder)
        language = self._language(raw.changed_files, list(files))
        try:
            diff = clone.diff(base, fix_commit) if fix_commit and not raw.fix_commit else raw.gold_patch
            fix = fix_between(files, apply_diff(files, diff), language)
        except NotApplied as error:
            raise Dropped("base", f"the diff does not apply to {base[:12]}: {error}") from error
        if not fix.source:
            raise Dropped("source", "it changes only tests and their configuration")
        task = PullRequest(
            **encodable_value(raw.model_dump(include=_CARRIED)),
            repo_url=str(clone.folder) if path else raw.repo_url,
            base_commit=base,
            language=language.name,
            gold_patch=fix.source,
            test_patch=fix.tests,
            test_command=self.command.line if self.command else None,
            junit_file=self.command.junit_file if self.command else None,
            setup=self.setup,
            docker_image=self.image,
        )
        run = partial(self._run, folder, language, task.repository, fix.tests)
        tests = find_fail_to_pass(run, partial(run, fix.source), _RUNS)
        if tests.problem:
            raise Dropped("tests", f"{tests.problem}\n{tests.log[-_LOG_CHARACTERS:]}".strip())
        edited = [each for each in fix.source_files if each in files and self.paths.layer(each)]
        reading = reading_for(edited, Imports(self.paths.languages, task.repository, files), files, context_depth)
        found = {"fail_to_pass": tests.fail_to_pass, "pass_to_pass": tests.pass_to_pass}
        origin = {"fix_commit": fix_commit, "remote_url": raw.repo_url, "validated_at": now().isoformat()}
        return PullRequest.model_validate({**task.model_dump(), **found, **reading, **origin})

    def _language(self, changed: Sequence[str], everything: Sequence[str]) -> Language:
        """The language of the changed tests, or else of the repository's tests, or else of most of its files."""
        if self.language:
            return self.language
        tests = [[path for path in paths if self.paths.role(path) == "test"] for paths in (changed, everything)]
        counts = (Counter(filter(None, map(self.paths.language_title, paths))) for paths in (*tests, everything))
        by_title = {each.title: each for each in self.paths.languages}
        titles = [title for count in counts for title, _ in count.most_common() if title not in _NOT_RUN]
        if titles and titles[0] in by_title:
            return by_title[titles[0]]
        if self.command:
            return Other()
        written_in = f" in {titles[0]}" if titles else ""
        raise Dropped("language", f"no plugin runs its tests{written_in}; pass --lang, or --test-command and --image")

    def _run(self, folder: Path, language: Language, name: str, test_patch: str = "", patch: str = "") -> SuiteRun:
        try:
            return self.folder_tests.run(
                folder,
                language,
                name=name,
                patch=patch,
                test_patch=test_patch,
                command=self.command,
                setup=self.setup,
                image=self.image,
                timeout=self.timeout,
            )
        except InstallFailed as error:
            raise Dropped("install", str(error)) from error


def _fault_of(run: SuiteRun) -> str:
    if run.timed_out:
        return "the tests run over their time limit"
    if failed := sorted(run.named("failed")):
        return f"{len(failed)} of {len(run.tests)} tests fail, such as {', '.join(failed[:_TESTS_NAMED])}"
    problem = f"the tests end with status {run.status}" if run.named("passed") else "no test passes"
    return f"{problem}\n{run.output[-_LOG_CHARACTERS:]}".strip()
