"""Reads R2E's files of functions and methods as task records."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.python import Python, syntax
from pytest_xrepotest.languages.python.candidates import parsed
from pytest_xrepotest.languages.python.harnesses import standing_alone
from pytest_xrepotest.protocols import Function
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.tasks import faults_at

#: Where `r2e setup` puts repositories.
_REPOSITORIES = "~/buckets/local_repoeval_bucket/repos"
_MODULE = ("file", "file_module")


class _Attempt(BaseModel):
    tests: dict[str, str] = {}


class _Target(BaseModel):
    identifier: str = Field(
        validation_alias=AliasChoices(AliasPath("function_id", "identifier"), AliasPath("method_id", "identifier"))
    )
    code: str = Field(validation_alias=AliasChoices("function_code", "method_code"))
    owner: str | None = Field(None, validation_alias=AliasPath("parent_class_id", "identifier"))
    module: str = Field(validation_alias=AliasPath(*_MODULE, "module_id", "identifier"))
    repo_id: str = Field(validation_alias=AliasPath(*_MODULE, "repo", "repo_id"), pattern=r"^[^/\\]+$")
    repo_path: str | None = Field(None, validation_alias=AliasPath(*_MODULE, "repo", "local_repo_path"))
    history: list[_Attempt] | None = Field(None, validation_alias=AliasPath("test_history", "history"))
    spec: str | None = None


def records(
    file: Path, *, repos: Path | None, warn: Callable[[str], None], needs_test: bool
) -> Iterator[tuple[int, Record]]:
    """Records in our own format pass unchanged. With `needs_test`, R2E's records without a test are left out."""
    functions_in, seen, left_out = cache(_functions_in), set(), 0
    languages: set[str] = set()
    for line, record in read_records(file, "task file"):
        if record.keys().isdisjoint(("function_id", "method_id")):
            languages.add(str(record.get("language") or Python.name).strip().lower())
            yield line, record
            continue
        target = checked(_Target, record, f"{file}:{line}")
        with faults_at(f"{file}:{line}"):
            converted = _converted(target, repos, functions_in)
        # Two repositories can have modules of one name.
        task_id = f"{target.repo_id}:{target.identifier}" if target.identifier in seen else target.identifier
        seen.add(target.identifier)
        if needs_test and not (converted["harness"] and converted["specification"]):
            left_out += 1
        else:
            yield line, {"task_id": task_id, **converted}
    if others := sorted(languages - {Python.name}):
        warn(f"{file}: left out the tasks whose language is {' or '.join(map(repr, others))}")
    if left_out:
        warn(f"{file}: left out {left_out} records that lack tests, or both a spec and a docstring")


def _converted(target: _Target, repos: Path | None, functions_in: Callable[[Path], list[Function]]) -> Record:
    folder = _folder(target, repos)
    stem = target.module.replace(".", "/")
    path = next((each for each in (f"{stem}.py", f"{stem}/__init__.py") if (folder / each).is_file()), None)
    if path is None:
        raise UsageError(f"{folder} has no module {target.module}")
    name, owner = target.identifier.rpartition(".")[2], (target.owner or "").rpartition(".")[2]
    found = [each for each in functions_in(folder / path) if (each.name, each.metadata["class_name"]) == (name, owner)]
    # R2E pins no commit, so the file may have moved on. Its text of the function is normalised.
    stored = parsed(target.code)
    function = next((each for each in found if _shape(stored) in (None, _shape(parsed(each)))), None)
    if function is None:
        fault = "has changed since R2E extracted it" if found else "is not"
        raise UsageError(f"{target.identifier} {fault} in {folder / path}; check out the commit that R2E saw")
    suites = list(target.history[-1].tests.values()) if target.history else []
    return {
        "language": Python.name,
        "function_name": name,
        "file_path": f"{folder.name}/{path}",
        "focal_code": function.text,
        "function_component": {"name": name, "start_line": function.start_line, "end_line": function.end_line},
        "origin": {"path": str(folder.absolute())},
        "harness": standing_alone(suites, owner or name) if any(map(str.strip, suites)) else None,
        "specification": (target.spec or "").strip() or (stored and ast.get_docstring(stored)),
    }


def _folder(target: _Target, repos: Path | None) -> Path:
    usual = Path(_REPOSITORIES).expanduser()
    places = [repos / target.repo_id] if repos else [usual / (target.repo_path or "-"), usual / target.repo_id]
    if folder := next(filter(Path.is_dir, places), None):
        return folder
    raise UsageError(f"there is no {places[-1]}; name the folder that holds R2E's repositories with --xrepotest-repos")


def _functions_in(file: Path) -> list[Function]:
    try:
        return syntax.functions(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from error


def _shape(tree: ast.AST | None) -> str | None:
    """A tree as text that can be compared. White space is dropped, since a docstring's margin can differ."""
    return re.sub(r"\s|\\t", "", ast.dump(tree)) if tree else None
