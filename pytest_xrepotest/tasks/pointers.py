"""A pointer names a function in a library's release, so that a task can ship without the library's code."""

import hashlib
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Function, Language
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks import Strict
from pytest_xrepotest.tasks.files import function_record


class Pointer(Strict):
    id: int
    file: str
    #: The function's name, after `Owner.` for a method.
    symbol: str
    sha256: str


def symbol_of(name: str, owner: object) -> str:
    return f"{owner}.{name}" if owner else name


def hash_of(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def pointed_record(pointer: Pointer, language: Language, folder: Path, task: str, version: str) -> Record:
    """`folder` holds the library, and `task` names the task in a message."""
    file = folder / pointer.file
    source = file.read_bytes() if file.is_file() else b""
    namesakes = [function for function in language.functions(source) if _symbol(function) == pointer.symbol]
    function = next((each for each in namesakes if hash_of(each.text) == pointer.sha256), None)
    if function is None:
        found = ", ".join(f"{hash_of(each.text)} at line {each.start_line}" for each in namesakes) or "no such function"
        raise UsageError(
            f"{task}: {pointer.symbol} in {file} is not the code that the task was made for "
            f"({folder.name} {version}). Expected the hash {pointer.sha256}, found {found}. "
            f"Remove {folder.parent} to get the library again; if that does not help, upgrade pytest-xrepotest."
        )
    return function_record(f"{folder.name}/{pointer.file}", source.decode(errors="replace"), language, function)


def _symbol(function: Function) -> str:
    return symbol_of(function.name, function.metadata.get("class_name"))
