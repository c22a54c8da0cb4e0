"""What each stage hands to the next. The keys are those of gemini-cli's curation scripts, with some added."""

import json
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.jsonl import Record, read_records, write_records

TaskType = Literal["bugfix", "feature", "refactor", "architectural"]
Layer = Literal["api", "core", "test", "config"]
Share = Annotated[float, Field(ge=0, le=1)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{7,64}$")]
_Read = TypeVar("_Read", bound=BaseModel)


def now() -> datetime:
    return datetime.now(timezone.utc).replace(microsecond=0)


class _Versioned(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    format_version: Literal[1] = 1


class Scores(BaseModel):
    import_density: Share = 0
    multi_file_pr_ratio: Share = 0
    ci_complexity: Share = 0
    language_diversity: Share = 0
    composite: Share = 0


class ScoredRepo(_Versioned):
    repo_url: str
    full_name: str
    #: Where its pull requests are listed.
    history: Literal["github", "git"] = "github"
    #: The user's own clone, which takes the place of the URL.
    repo_path: str | None = None
    revision: str | None = None
    primary_language: str = "Unknown"
    stars: int = Field(default=0, ge=0)
    scores: Scores
    #: None if the tests were not run.
    baseline_tests_pass: bool | None
    selected: bool
    drop_reason: str | None = None
    scored_at: datetime = Field(default_factory=now)


class RawTask(_Versioned):
    instance_id: str = Field(pattern=r"\S")
    repo_url: str = Field(pattern=r"\S")
    repo_path: str | None = None
    repo_full_name: str
    base_commit: Commit
    #: Absent from gemini-cli's files, whose `base_commit` mostly is this commit.
    fix_commit: Commit | None = None
    pr_number: int | None = None
    pr_title: str = ""
    pr_url: str = ""
    issue_number: int | None = None
    task_description: str
    task_type: TaskType
    #: The whole change, tests included.
    gold_patch: str
    changed_files: list[str]
    changed_modules: list[str] = []
    layers_touched: list[Layer] = []
    languages: list[str] = []
    temporal_metadata: dict[str, Any] = {}
    harvested_at: datetime = Field(default_factory=now)
    passes_file_count_gate: bool = True
    passes_layer_gate: bool = True
    passes_issue_linkage_gate: bool = True
    passes_leakage_gate: bool = True


class Drop(_Versioned):
    repo: str
    #: None if the whole repository is dropped.
    instance_id: str | None = None
    gate: str
    reason: str
    dropped_at: datetime = Field(default_factory=now)


class Dropped(Exception):
    """A check refused something. Unlike an error, this would happen again on another try."""

    def __init__(self, gate: str, reason: str) -> None:
        super().__init__(reason)
        self.gate, self.reason = gate, reason


def read_all(kind: type[_Read], path: Path, what: str) -> list[_Read]:
    found = [checked(kind, record, f"{path}:{line}") for line, record in read_records(path, what)]
    if not found:
        raise UsageError(f"the {what} {path} is empty")
    return found


def write_all(path: Path, records: Sequence[Record]) -> None:
    """A JSON array, as gemini-cli's scripts read it, unless the name asks for JSON Lines."""
    if path.suffix == ".jsonl":
        write_records(path, records)
    else:
        write_atomically(path, [json.dumps(records, indent=2).encode(), b"\n"], durable=True)
