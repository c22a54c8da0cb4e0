"""Puts files through their project's formatter, in a sandbox."""

import posixpath
import shlex
from contextlib import ExitStack
from dataclasses import replace

from pytest_xrepotest.benchmarks.feedback import ends_of
from pytest_xrepotest.environments.origins import Origin, Setup
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.errors import InstallFailed, UsageError
from pytest_xrepotest.protocols import Completed, Files, Formatter, Language, Sandbox
from pytest_xrepotest.store.archives import pack_files

_SHOWN = 300


class _NotFormatted(Exception):
    pass


class Formatting:
    def __init__(self, environments: Environments, language: Language, repository: Repository, files: Files) -> None:
        self._environments, self._language, self._repository, self._files = environments, language, repository, files
        self._opened = ExitStack()
        self._sandboxes: dict[str, Sandbox | str] = {}
        self._known: dict[tuple[str, bytes], bytes | str] = {}
        #: For each file, the name of the formatter that it went through, or why it did not.
        self.formatters: dict[str, str] = {}
        self.faults: dict[str, str] = {}

    def formatted(self, path: str, content: bytes) -> bytes:
        """The lines that a file had stay as they are, even if they were not formatted."""
        exporter, old = self._language.exporter, self._files.get(path)
        if exporter is None or (formatter := exporter.formatter(self._files, path)) is None:
            return content
        self.faults.pop(path, None)
        try:
            sandbox = self._sandbox(formatter, path)
            new = self._through(sandbox, formatter, path, content)
            if old is not None and (tidied := self._through(sandbox, formatter, path, old)) != old:
                if not (content.startswith(old.rstrip()) and new.startswith(tidied.rstrip())):
                    raise _NotFormatted(f"{formatter.name} would also change the lines that it had")
                new = old.rstrip() + new.removeprefix(tidied.rstrip())
        except _NotFormatted as error:
            self.faults[path] = str(error)
            return content
        self.formatters[path] = formatter.name
        return new

    def close(self) -> None:
        self._opened.close()

    def _through(self, sandbox: Sandbox, formatter: Formatter, path: str, content: bytes) -> bytes:
        if (path, content) not in self._known:
            done = _run(sandbox, formatter.command, path, content)
            new = sandbox.read(f"{sandbox.paths.repo}/{path}") if done.ok else None
            self._known[path, content] = new or f"{formatter.name} says: {ends_of(done.output.strip(), _SHOWN)}"
        if isinstance(known := self._known[path, content], str):
            raise _NotFormatted(known)
        return known

    def _sandbox(self, formatter: Formatter, path: str) -> Sandbox:
        """The project's own version comes first. Otherwise the formatter gets a layer to itself."""
        if formatter.name not in self._sandboxes:
            steps = (formatter.install,) if formatter.install else ()
            origin = Origin(setup=Setup(install=False, packages=formatter.packages, after_install=steps))
            alone = replace(self._repository, name=formatter.name, origin=origin)
            try:
                found = self._having(formatter, path, self._repository)
                if found is None and (formatter.packages or steps):
                    found = self._having(formatter, path, alone)
                self._sandboxes[formatter.name] = found or f"{formatter.name} is not among the project's dependencies"
            except (InstallFailed, UsageError) as error:
                cause = " ".join(str(error).split())[-_SHOWN:]
                self._sandboxes[formatter.name] = f"{formatter.name} cannot be installed: {cause}"
        if isinstance(sandbox := self._sandboxes[formatter.name], str):
            raise _NotFormatted(sandbox)
        return sandbox

    def _having(self, formatter: Formatter, path: str, repository: Repository) -> Sandbox | None:
        with ExitStack() as trying:
            sandbox = trying.enter_context(self._environments.bare(self._language, repository))
            if not _run(sandbox, formatter.probe, path, self._files.get(path, b"")).ok:
                return None
            self._opened.enter_context(trying.pop_all())
            return sandbox


def _run(sandbox: Sandbox, command: str, path: str, content: bytes) -> Completed:
    folder, name = posixpath.split(f"{sandbox.paths.repo}/{path}")
    sandbox.unpack(pack_files({path: content}), sandbox.paths.repo)
    return sandbox.build(shlex.join(["sh", "-c", command, "sh", f"./{name}"]), cwd=folder)
