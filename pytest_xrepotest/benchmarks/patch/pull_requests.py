"""The record of a `patch` task: a real fix, with the text that asked for it."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from pytest_xrepotest.environments.origins import Setup
from pytest_xrepotest.environments.own_tests import Command
from pytest_xrepotest.store.git import folder_name

FORMAT_VERSION = 1
_Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_IS_DIFF = re.compile(r"^(diff --git |@@ -\d)", re.MULTILINE)


class PullRequest(BaseModel):
    """It also reads gemini-cli's `RawTask` and `ValidatedTask`, whose names it shares. Unknown keys are kept."""

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    format_version: int = FORMAT_VERSION
    instance_id: _Word
    #: A git URL, or the path of a clone, relative to the task file.
    repo_url: _Word
    #: The commit before the fix.
    base_commit: _Word
    #: Where this is empty, the language is that of the changed files, or else one of `languages`.
    language: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] = ""
    languages: tuple[str, ...] = ()
    task_description: _Word
    #: Both are diffs against `base_commit`. Without a `test_patch`, the tests are taken out of `gold_patch`.
    gold_patch: str = Field(pattern=r"\S")
    test_patch: str = ""
    #: Where `fail_to_pass` is empty or `pass_to_pass` is None, a run finds them by trying the real fix.
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] | None = None
    #: The files that one must read to make the fix.
    required_files: tuple[str, ...] = ()
    #: Replaces the language's own way to run tests. Without a JUnit file, its exit status is the only test.
    test_command: str | None = None
    junit_file: str | None = None
    setup: Setup | None = None
    #: This image has all that the tests need, so nothing is installed on it.
    docker_image: str | None = None
    #: In ISO 8601.
    validated_at: str | None = None

    @property
    def repository(self) -> str:
        return folder_name(self.repo_url)

    @property
    def command(self) -> Command | None:
        return Command(self.test_command, self.junit_file) if self.test_command else None

    @field_validator("format_version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"version {version} needs a newer pytest-xrepotest")
        return version

    @model_validator(mode="before")
    @classmethod
    def _tell_a_command_from_a_diff(cls, values: Any) -> Any:
        """gemini-cli's `test_patch` is a shell command."""
        given = values.get("test_patch") if isinstance(values, dict) else None
        if isinstance(given, str) and given.strip() and not _IS_DIFF.search(given):
            return {**values, "test_patch": "", "test_command": values.get("test_command") or given}
        return values

    @model_validator(mode="after")
    def _check_the_command(self) -> "PullRequest":
        if self.junit_file and not self.test_command:
            raise ValueError("junit_file needs a test_command that writes it")
        return self
