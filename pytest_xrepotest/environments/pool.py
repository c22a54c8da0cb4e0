"""Warm sandboxes, each lent to one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pytest_xrepotest.environments.files import SandboxFiles, remove_test_cases
from pytest_xrepotest.environments.specs import SandboxSpecs
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Files, Language, Repositories, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.sandbox.spec import AgentNetwork, Layer
from pytest_xrepotest.store.archives import pack_folder, unpack_files
from pytest_xrepotest.store.digests import digest

#: Kept warm beyond one for each thread. Each holds its repository in memory.
_SPARE = 6
_Key = tuple[str, str, Layer | None, str]


@dataclass(frozen=True)
class Environment:
    #: Where its repository runs, and that repository's content.
    key: _Key
    sandbox: Sandbox
    runner: Runner


class Environments:
    def __init__(self, provider: Provider, repositories: Repositories) -> None:
        self._provider = provider
        self._repositories = repositories
        self.specs = SandboxSpecs(repositories)
        self._lock = threading.Lock()
        self._idle: list[Environment] = []
        self._open: set[Sandbox] = set()
        self._most_lent = 0
        self._closed = False
        self._latest: tuple[str, Files] = "", {}

    @contextmanager
    def lend(self, language: Language, task: Task) -> Iterator[Environment]:
        """After any exception the sandbox is in an unknown state, and is never lent again."""
        key = (language.name, task.repository, self.specs.of(language, task).layer, self._repositories.digest(task))
        environment = self._take_idle(key) or self._create(key, language, task)
        try:
            yield environment
            environment.sandbox.reset()
        except BaseException:
            self._discard(environment.sandbox)
            raise
        with self._lock:
            self._most_lent = max(self._most_lent, len(self._open) - len(self._idle))
            self._idle.append(environment)
            oldest = self._idle.pop(0) if len(self._idle) > self._most_lent + _SPARE else None
        if oldest:
            self._discard(oldest.sandbox)

    @contextmanager
    def bare(self, language: Language, task: Task, network: AgentNetwork | None = None) -> Iterator[Sandbox]:
        """A sandbox with the repository and no runner, which no verdict will ever use."""
        sandbox = self._open_sandbox(language, task, network)
        try:
            yield sandbox
        finally:
            self._discard(sandbox)

    @contextmanager
    def whole(self, language: Language, task: Task) -> Iterator[tuple[Sandbox, Files]]:
        """A bare sandbox with the drivers, and the repository's files, test cases included."""
        with self.bare(language, task) as sandbox:
            yield sandbox, self._equip(sandbox, language, task)

    @contextmanager
    def files(self, language: Language, task: Task) -> Iterator[Files]:
        """The repository's files, test cases included. Only one that comes with its image takes a sandbox."""
        if task.repository_in_image:
            with self.bare(language, task) as sandbox:
                yield SandboxFiles(sandbox)
        else:
            yield self._archived(task)

    def identity(self, language: Language, task: Task) -> str:
        """Tells a repository in its toolchain from every other. It makes that toolchain ready."""
        toolchain = self._provider.toolchain(self.specs.of(language, task))
        return digest(toolchain, language.name, task.repository, self._repositories.digest(task))

    def drop_idle(self) -> None:
        """What ended one sandbox, such as a restart of the engine, has often ended the others too."""
        with self._lock:
            idle, self._idle = self._idle, []
        for environment in idle:
            self._discard(environment.sandbox)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            closing = [threading.Thread(target=sandbox.close) for sandbox in self._open]
            self._idle, self._open = [], set()
        for thread in closing:
            thread.start()
        for thread in closing:
            thread.join()

    def _take_idle(self, key: _Key) -> Environment | None:
        with self._lock:
            if self._closed:
                raise HarnessError("the judge was closed")
            for index in reversed(range(len(self._idle))):
                if self._idle[index].key == key:
                    return self._idle.pop(index)
        return None

    def _create(self, key: _Key, language: Language, task: Task) -> Environment:
        sandbox = self._open_sandbox(language, task)
        try:
            remove_test_cases(sandbox, language, self._equip(sandbox, language, task))
            return Environment(key, sandbox, language.runner(sandbox))
        except BaseException:
            self._discard(sandbox)
            raise

    def _equip(self, sandbox: Sandbox, language: Language, task: Task) -> Files:
        """Add the drivers, and return the repository's files."""
        if language.drivers:
            sandbox.unpack(pack_folder(language.drivers), sandbox.paths.tools)
        return SandboxFiles(sandbox) if task.repository_in_image else self._archived(task)

    def _archived(self, task: Task) -> Files:
        """Tasks come repository by repository, so the latest is worth keeping."""
        latest, content = self._latest, self._repositories.digest(task)
        if latest[0] != content:
            latest = self._latest = content, unpack_files(self._repositories.archive(task))
        return latest[1]

    def _open_sandbox(self, language: Language, task: Task, network: AgentNetwork | None = None) -> Sandbox:
        archive = b"" if task.repository_in_image else self._repositories.archive(task)
        sandbox = self._provider.open(replace(self.specs.of(language, task), network=network), len(archive))
        try:
            with self._lock:
                if self._closed:
                    raise HarnessError("the judge was closed")
                self._open.add(sandbox)
            if archive:
                sandbox.unpack(archive, sandbox.paths.repo)
            return sandbox
        except BaseException:
            self._discard(sandbox)
            raise

    def _discard(self, sandbox: Sandbox) -> None:
        sandbox.close()
        with self._lock:
            self._open.discard(sandbox)
