"""The starter tools: pointers to published programs, which are fetched and built on first use."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.benchmarks.suite.building import ToolSource, only
from pytest_xrepotest.benchmarks.suite.tasks import folders
from pytest_xrepotest.benchmarks.suite.tasks.records import SPECIFICATION, tool_entry
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.store.archives import pack_folder
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.store.untrusted import unpack_checked
from pytest_xrepotest.tasks import Entry, LoadingContext, Strict
from pytest_xrepotest.tasks.folders import cached_folder

FOLDER = shipped("tasks") / "tools"


class _Starter(Strict):
    format_version: Literal[1]
    language: str
    version: str
    licence: str
    homepage: str
    mutants: tuple[str, ...]


def listing(context: LoadingContext) -> Iterator[Entry]:
    for file in sorted(FOLDER.glob("*/starter.toml")):
        folder, starter = file.parent, _Starter.model_validate(read_toml(file, "starter tool"))
        load = partial(_load, folder, starter, context)
        yield tool_entry(folder.name, starter.language, load, partial(folder_digest, folder), folder)


def _load(folder: Path, starter: _Starter, context: LoadingContext) -> Task:
    language = context.language_for(starter.language)
    assert language.tool_builder
    toolchain = context.provider().toolchain(SandboxSpec(language, folder.name, at_workspace=True))
    version = digest(folder_digest(folder), folder_digest(language.tool_builder.scripts), toolchain)
    build = partial(_build, folder, starter, language, context)
    return folders.load(cached_folder(f"tools/{folder.name}-{version[:12]}", build))


def _build(folder: Path, starter: _Starter, language: Language, context: LoadingContext) -> Files:
    context.progress(f"building {folder.name} {starter.version} with its mutants (only on first use)")
    with (
        closing(RepositoryFolders()) as repositories,
        Environments(context.provider(), repositories).bare(
            language, repositories.in_folder(folder.name, folder / "source")
        ) as sandbox,
    ):
        source = ToolSource(sandbox, language)
        functions = only(source.mutants(), starter.mutants)
        tool = folders.Tool(name=folder.name, language=language.name, mutants=tuple(folders.described(functions)))
        if lost := set(starter.mutants) - {each.id for each in tool.mutants}:
            raise HarnessError(f"{folder.name} has no mutant {min(lost)} any more; upgrade pytest-xrepotest")
        program, implementation = source.build(functions), source.implementation()
    specification = {SPECIFICATION: (folder / SPECIFICATION).read_bytes()}
    tests = unpack_checked(pack_folder(folder / "tests"))
    return folders.tool_files(tool, specification, program, tests, implementation)
