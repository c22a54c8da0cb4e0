"""Our own format for a tool's task: a folder, in which one program holds every mutant."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from pytest_xrepotest.benchmarks.suite.building import switched_to
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.benchmarks.suite.tasks.records import AnswerKey, ToolMutant, tool_entry
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.mutation.mutants import diff
from pytest_xrepotest.protocols import SWITCH, Files, Mutated
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_compressed
from pytest_xrepotest.store.digests import folder_digest
from pytest_xrepotest.store.jsonl import read_document
from pytest_xrepotest.store.trees import Executable
from pytest_xrepotest.tasks import Entry, Strict

_DESCRIPTION = "tool.json"
_FILES = {records.EXECUTABLE: "executable", records.TESTS: "tests.tar.gz", records.IMPLEMENTATION: "submission.tar.gz"}


class _Mutant(ToolMutant):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{10}$")]


class Tool(Strict):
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


def tool_files(tool: Tool, specification: Files, program: bytes, tests: Files, implementation: Files | None) -> Files:
    files = {f"spec/{name}": content for name, content in specification.items()}
    files[_DESCRIPTION] = json.dumps(tool.model_dump(), indent=4).encode() + b"\n"
    files[_FILES[records.EXECUTABLE]] = Executable(program)
    files[_FILES[records.TESTS]] = pack_compressed(tests)
    if implementation:
        files[_FILES[records.IMPLEMENTATION]] = pack_compressed(implementation)
    return files


def listing(path: Path) -> list[Entry]:
    """`path` is a tool's folder, its description, or a folder of tools."""
    candidates = [path] if path.is_file() else [path / _DESCRIPTION, *sorted(path.glob(f"*/{_DESCRIPTION}"))]
    tools = {file.parent: _read(file) for file in candidates if file.is_file()}
    if not tools:
        fault = f"holds neither a {_DESCRIPTION} nor TestSuiteBench's ground_truth/" if path.exists() else "is missing"
        raise UsageError(f"{path} {fault}; `xrepotest suite make` makes a task of a tool")
    return [
        tool_entry(tool.name, tool.language, partial(load, folder, tool), partial(folder_digest, folder), folder)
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
