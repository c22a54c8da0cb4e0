"""Runs a repository's own tests, each time in a new sandbox: a build can run any code of the repository."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.environments.files import add_drivers, change_repository
from pytest_xrepotest.environments.origins import Origin, Setup, own_setup
from pytest_xrepotest.environments.patches import with_tests
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.reports import junit_results
from pytest_xrepotest.protocols import Files, Language, Sandbox, SuiteRun
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.store.archives import tree_in
from pytest_xrepotest.store.diffs import apply_diff

#: The name of the only test of a command that writes no report.
WHOLE_COMMAND = "the test command"
DEFAULT_SECONDS = 900.0


@dataclass(frozen=True)
class Command:
    """A shell command, in place of the language's own way to run tests."""

    line: str
    #: The JUnit file that it writes, or a shell pattern for several, relative to the repository.
    junit_file: str | None = None


def origin_for_tests(files: Files, name: str, setup: Setup | None, image: str | None) -> object:
    """A task's `origin`. Its set-up is fixed here, so that no patch can change it."""
    return {"setup": (setup or own_setup(files, name)).model_dump(mode="json"), "image": image}


def run_own_tests(
    sandbox: Sandbox, language: Language, base: Files, tree: Files, command: Command | None, timeout: float
) -> SuiteRun:
    """Turn a new sandbox's repository from `base` into `tree`, and run its tests."""
    change_repository(sandbox, base, tree)
    if command:
        return _run_command(sandbox, language, command, timeout)
    if language.own_tests is None:
        raise UsageError(f"the tests of a repository in {language.title} need a command")
    add_drivers(sandbox, language)
    return language.own_tests.run(sandbox, tree, timeout)


def _run_command(sandbox: Sandbox, language: Language, command: Command, timeout: float) -> SuiteRun:
    script = Path(__file__).with_name("run-command.sh").read_text(encoding="utf-8")
    line = f"{language.shell_setup}\n{command.line}"
    arguments = ["sh", "-c", script, "sh", line, command.junit_file or "", sandbox.paths.out]
    run = sandbox.run(shlex.join(arguments), timeout=timeout)
    if command.junit_file is None:
        return SuiteRun.of(run, [] if run.timed_out else [(WHOLE_COMMAND, "passed" if run.ok else "failed")])
    reports = (sandbox.read(f"{sandbox.paths.out}/reports") or b"").split(b"\0")
    return SuiteRun.of(run, (result for report in reports for result in junit_results(report)))


class FolderTests:
    """Runs the tests of folders on this machine, which it never changes. Safe across threads."""

    def __init__(self, provider: Provider) -> None:
        self._repositories = RepositoryFolders()
        self._environments = Environments(provider, self._repositories)

    def run(
        self,
        folder: Path,
        language: Language,
        *,
        name: str,
        patch: str = "",
        test_patch: str = "",
        tree: Files | None = None,
        command: Command | None = None,
        setup: Setup | None = None,
        image: str | None = None,
        timeout: float = DEFAULT_SECONDS,
    ) -> SuiteRun:
        """Run the tests of `tree`, or else of the folder after both diffs, with the dependencies of the folder.

        `name` is the repository's folder in the sandbox. As for a task, what `patch` does to tests is dropped.
        """
        repository = self._repositories.in_folder(name, folder, Origin(setup=setup, image=image))
        base = tree_in(repository.archive()) if repository.archive else {}
        if tree is None:
            tree = with_tests(apply_diff(base, patch), base, apply_diff(base, test_patch), language)
        with self._environments.bare(language, repository) as sandbox:
            return run_own_tests(sandbox, language, base, tree, command, timeout)

    def close(self) -> None:
        self._environments.close()
        self._repositories.close()


@dataclass(frozen=True)
class FailToPass:
    """The tests that a fix makes pass, and those that pass with and without it."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    #: Why the fix makes no task, if it makes none, and the output of the run that shows it.
    problem: str = ""
    log: str = ""


def find_fail_to_pass(before: Callable[[], SuiteRun], after: Callable[[], SuiteRun], times: int = 2) -> FailToPass:
    """`before` and `after` run the fix's tests without and with its source part. A flaky test is in neither list."""
    turned: set[str] | None = None
    kept: set[str] | None = None
    for _ in range(times):
        fixed = after()
        green = fixed.named("passed")
        if fixed.timed_out or not green:
            problem = "the tests run over their time limit" if fixed.timed_out else "no test passes"
            return FailToPass(problem=f"{problem} with the fix", log=fixed.output)
        broken = before()
        # A test that is missing from the report did not build, load or end, and so counts as failed.
        red = green - broken.named("passed") - broken.named("skipped")
        turned = red if turned is None else turned & red
        kept = (green if kept is None else kept & green) & broken.named("passed")
        if not turned:
            return FailToPass(problem="no test fails before the fix and passes with it every time", log=fixed.output)
    return FailToPass(tuple(sorted(turned or ())), tuple(sorted(kept or ())))
