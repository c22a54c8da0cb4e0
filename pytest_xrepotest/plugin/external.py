"""What the `external_repo` fixture gives: someone's repository at a commit, to patch and to test."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pytest

from pytest_xrepotest.environments.own_tests import DEFAULT_SECONDS, Command, FolderTests
from pytest_xrepotest.environments.patches import language_of
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.plugin.options import read_settings, registry_of
from pytest_xrepotest.protocols import Language, SuiteRun
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.progress import to_stderr
from pytest_xrepotest.store import git
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.files import remove
from pytest_xrepotest.store.trees import changes_between, write_changes


class Sandboxes:
    """One for a session. Nothing starts until tests are run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.registry = registry_of(config)

    @cached_property
    def folder_tests(self) -> FolderTests:
        return FolderTests(providers.choose(read_settings(self._config, "empty").judging, to_stderr))

    def close(self) -> None:
        if "folder_tests" in vars(self):
            self.folder_tests.close()


class ExternalRepo:
    def __init__(self, path: Path, commit: str, run: Callable[[Command | None, float], SuiteRun]) -> None:
        #: This test's own copy of the files, with no history. Whatever is changed there is tested.
        self.path = path
        #: In full.
        self.commit = commit
        self._run = run

    def apply(self, diff: str) -> None:
        """Apply all of a unified diff, or raise `NotApplied` and change nothing."""
        before = tree_of(self.path)
        write_changes(self.path, changes_between(before, apply_diff(before, diff)))

    def run_tests(
        self, command: str | None = None, *, junit_file: str | None = None, timeout: float = DEFAULT_SECONDS
    ) -> SuiteRun:
        """In a new sandbox, by a shell command or in the language's own way. Failures and timeouts are results."""
        if junit_file and not command:
            raise UsageError("junit_file needs a command that writes it")
        if not timeout > 0:
            raise UsageError(f"timeout is in seconds and must be above 0, not {timeout}")
        return self._run(Command(command, junit_file) if command else None, timeout)


class ExternalRepos:
    """Makes one test's copies, and removes them after it."""

    def __init__(self, item: pytest.Item, sandboxes: Sandboxes) -> None:
        self._item, self._sandboxes = item, sandboxes
        self._folders: list[Path] = []

    def __call__(
        self, url: str | os.PathLike[str], commit: str, *, lang: str | None = None, image: str | None = None
    ) -> ExternalRepo:
        place = git.located(url, Path.cwd())
        pinned, resolved = git.snapshot(place, commit)
        language, name = self._language(lang, pinned), git.folder_name(str(place))
        self._folders.append(Path(tempfile.mkdtemp(prefix="xrepotest-repo-")))
        copy = Path(shutil.copytree(pinned, self._folders[-1] / name, symlinks=True))
        if _keeps_output():
            self._item.user_properties.append(("external_repo", str(copy)))
            to_stderr(f"keeping {copy}")

        def run(command: Command | None, timeout: float) -> SuiteRun:
            return self._sandboxes.folder_tests.run(
                pinned, language, name=name, tree=tree_of(copy), command=command, image=image, timeout=timeout
            )

        return ExternalRepo(copy, resolved, run)

    def close(self) -> None:
        for folder in () if _keeps_output() else self._folders:
            remove(folder)

    def _language(self, name: str | None, folder: Path) -> Language:
        registry = self._sandboxes.registry
        if name:
            return registry.language(name.lower())
        paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        return language_of(paths, map(registry.language, registry.language_names)) or Other()


def _keeps_output() -> bool:
    return bool(os.environ.get("KEEP_OUTPUT"))
