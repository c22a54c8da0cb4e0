"""Our own format for a tool's task: a folder, in which one program holds every mutant."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from pytest_xrepotest.benchmarks.suite.building import switched_to
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.benchmarks.suite.tasks.records import AnswerKey, Listed, ToolMutant
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.mutation.mutants import diff
from pytest_xrepotest.protocols import SWITCH, Files, Mutated
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_compressed
from pytest_xrepotest.store.digests import folder_digest
from pytest_xrepotest.store.files import storage_faults, write_atomically, write_json
from pytest_xrepotest.store.jsonl import read_document

_DESCRIPTION = "tool.json"
_FILES = {records.EXECUTABLE: "executable", records.TESTS: "tests.tar.gz", records.IMPLEMENTATION: "submission.tar.gz"}


class _Mutant(ToolMutant):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{10}$")]


class Tool(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    name: Annotated[str, Field(pattern=records.NAME)]
    language: str
    mutants: tuple[_Mutant, ...]
    #: The reference tests that pass on the tool.
    tests: tuple[str, ...] | None = None


def described(functions: Mutated) -> list[_Mutant]:
    return [
        _Mutant(id=each.id, operator=each.edit.operator, change=f"{focal.path} {diff(focal, each)}")
        for focal, mutants in functions
        for each in mutants
    ]


def write_tool(
    folder: Path,
    tool: Tool,
    specification: Mapping[str, bytes],
    program: bytes,
    tests: Files,
    implementation: Files | None,
) -> None:
    """The folder appears whole or not at all."""
    files = {f"spec/{name}": content for name, content in specification.items()}
    files |= {_FILES[records.EXECUTABLE]: program, _FILES[records.TESTS]: pack_compressed(tests)}
    if implementation:
        files[_FILES[records.IMPLEMENTATION]] = pack_compressed(implementation)
    with storage_faults(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "tool")
            for name, content in files.items():
                write_atomically(draft / name, [content])
            (draft / _FILES[records.EXECUTABLE]).chmod(0o755)
            write_json(draft / _DESCRIPTION, tool.model_dump())
            draft.rename(folder)


def listing(path: Path) -> Sequence[Listed]:
    """`path` is a tool's folder, its description, or a folder of tools."""
    candidates = [path] if path.is_file() else [path / _DESCRIPTION, *sorted(path.glob(f"*/{_DESCRIPTION}"))]
    tools = {file.parent: _read(file) for file in candidates if file.is_file()}
    if not tools:
        fault = f"holds neither a {_DESCRIPTION} nor TestSuiteBench's ground_truth/" if path.exists() else "is missing"
        raise UsageError(f"{path} {fault}; `xrepotest suite make` makes a task of a tool")
    name, count = Counter(tool.name for tool in tools.values()).most_common(1)[0]
    if count > 1:
        raise UsageError(f"{path} holds {count} tools named {name}")
    return [
        Listed(tool.name, tool.language, partial(folder_digest, folder), partial(load, folder, tool))
        for folder, tool in tools.items()
    ]


def load(folder: Path, tool: Tool | None = None) -> Task:
    tool = tool or _read(folder / _DESCRIPTION)
    attachments = {name: (folder / file).read_bytes for name, file in _FILES.items() if (folder / file).is_file()}
    if missing := [_FILES[name] for name in (records.EXECUTABLE, records.TESTS) if name not in attachments]:
        raise UsageError(f"{folder} lacks {' and '.join(missing)}")
    program = attachments[records.EXECUTABLE]
    if tool.mutants and SWITCH not in program():
        raise UsageError(f"{folder}: its executable holds no mutants, so `xrepotest suite make` did not build it")

    def mutated(mutant_id: str) -> bytes:
        return switched_to(program(), mutant_id)

    mutants = {records.mutant_attachment(each.id): partial(mutated, each.id) for each in tool.mutants}
    if len(mutants) < len(tool.mutants):
        raise UsageError(f"{folder / _DESCRIPTION} lists a mutant twice")
    key = AnswerKey(mutants=tool.mutants, expected=tool.tests)
    content = folder_digest(folder)
    return records.tool_task(tool.name, tool.language, folder / "spec", key, {**attachments, **mutants}, content)


def _read(file: Path) -> Tool:
    return checked(Tool, read_document(file, "description of a tool"), str(file))
