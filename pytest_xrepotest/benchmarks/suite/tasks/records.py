"""What a tool's task holds, wherever it came from."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Task, encodable
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.text import read_text
from pytest_xrepotest.tasks import Entry, Strict

SPECIFICATION = "spec.md"
#: The names of a task's attachments, besides one for each mutant. The last two are compressed archives.
KEY, EXECUTABLE, TESTS, IMPLEMENTATION = "answer key", "executable", "reference tests", "implementation"
#: A tool's name also names files and images, and must not read as a number.
NAME = re.compile(r"^(?![\d.]+$)[A-Za-z0-9][A-Za-z0-9_.+-]{0,119}\Z")


class ToolMutant(Strict):
    id: Annotated[str, Field(min_length=1)]
    operator: str = ""
    #: A diff, or a description.
    change: str = ""


class AnswerKey(Strict):
    """What judging must know, and a model must not."""

    mutants: tuple[ToolMutant, ...] = ()
    #: The size of the largest mutant, in bytes.
    largest: int = 0
    #: The reference tests that count. Where they are not listed, they are those that pass on the tool.
    expected: tuple[str, ...] | None = None
    #: Test functions that never count, each as `branch/name`.
    skipped: tuple[str, ...] = ()
    #: The SHA-256 of files that are taken out of a submitted tool.
    forbidden: tuple[str, ...] = ()


def tool_entry(name: str, language: str, load: Callable[[], Task], version: Callable[[], str], place: Path) -> Entry:
    return Entry(language, name, name, name, load, version, str(place))


def mutant_attachment(mutant_id: str) -> str:
    return f"mutant {mutant_id}"


def read_specification(file: Path) -> str:
    text = encodable(read_text(file, "specification")).strip()
    if not text:
        raise UsageError(f"the specification {file} is empty")
    return text


def tool_task(
    name: str,
    language: str,
    specification: Path,
    key: AnswerKey,
    attachments: Mapping[str, Callable[[], bytes]],
    content: object,
    image: str | None = None,
    python_packages: Sequence[str] = (),
) -> Task:
    """`specification` is a folder, and all that an agent gets. `content` stands for the attachments."""
    return Task(
        task_id=name,
        function_name=name,
        file_path=f"{name}/{SPECIFICATION}",
        focal_code=read_specification(specification / SPECIFICATION),
        language=language,
        metadata={"content": digest(content, key.model_dump())},
        origin={"at_workspace": True, "image": image, "python_packages": list(python_packages)},
        repository_folder=specification,
        attachments={KEY: lambda: key.model_dump_json().encode(), **attachments},
    )
