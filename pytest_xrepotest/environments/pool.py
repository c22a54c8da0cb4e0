"""Warm sandboxes, each lent to one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from pytest_xrepotest.environments.files import SandboxFiles, add_drivers, remove_test_cases
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.environments.specs import spec_for
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Cache, Files, Language, Repositories, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.once import OncePerKey
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.sandbox.spec import AgentNetwork, SandboxSpec
from pytest_xrepotest.store.archives import unpack_files
from pytest_xrepotest.store.code_digests import judging_digest
from pytest_xrepotest.store.digests import digest

#: How many sandboxes stay warm beyond one for each thread. Each holds its repository in memory.
_SPARE = 6


@dataclass(frozen=True, eq=False)
class Environment:
    spec: SandboxSpec
    sandbox: Sandbox
    runner: Runner


class Environments:
    """Where a method takes a `target`, that is a task or, for a folder that is no task's, a `Repository`."""

    def __init__(
        self, provider: Provider, repositories: Repositories, cache: Cache | None = None, spare: int = _SPARE
    ) -> None:
        """With a `cache`, a sandbox takes over what the runners of earlier ones have made ready."""
        self._cache = cache
        self._spare = spare
        self._provider = provider
        self._repositories = repositories
        self._specs = OncePerKey[SandboxSpec]()
        self._lock = threading.Lock()
        self._idle: list[Environment] = []
        self._open: set[Sandbox] = set()
        self._most_lent = 0
        #: What each thread was lent last.
        self._last = threading.local()
        self._closed = False

    def spec(self, language: Language, target: Task | Repository) -> SandboxSpec:
        """The same object for the same content and set-up."""
        repository = self._repository(target)
        origin = repository.origin.model_dump_json(exclude={"path", "url", "commit"})
        key = (language.name, repository.name, repository.digest, origin)
        return self._specs.get(key, partial(spec_for, language, repository))

    @contextmanager
    def lend(self, language: Language, target: Task | Repository) -> Iterator[Environment]:
        """After any exception the sandbox is in an unknown state, and is never lent again."""
        spec = self.spec(language, target)
        environment = self._last.environment = self._take_idle(spec) or self._create(spec, target)
        try:
            yield environment
            environment.sandbox.reset()
        except BaseException:
            self._discard(environment.sandbox)
            raise
        with self._lock:
            self._most_lent = max(self._most_lent, len(self._open) - len(self._idle))
            self._idle.append(environment)
            oldest = self._idle.pop(0) if len(self._idle) > self._most_lent + self._spare else None
        if oldest:
            self._discard(oldest.sandbox)

    @contextmanager
    def bare(
        self, language: Language, target: Task | Repository, network: AgentNetwork | None = None
    ) -> Iterator[Sandbox]:
        """A sandbox with the repository and no runner, which no verdict will ever use."""
        with self._opening(replace(self.spec(language, target), network=network), target) as sandbox:
            yield sandbox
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
            yield self._repositories.files(task)

    def identity(self, language: Language, target: Task | Repository) -> str:
        """Make the repository's toolchain ready, and return a digest of the two."""
        repository = self._repository(target)
        toolchain = self._provider.toolchain(self.spec(language, repository))
        return digest(toolchain, language.name, repository.name, repository.digest)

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

    def _take_idle(self, spec: SandboxSpec) -> Environment | None:
        with self._lock:
            if self._closed:
                raise HarnessError("the judge was closed")
            fitting = [each for each in reversed(self._idle) if each.spec is spec]
            # A thread works through one task's answers, and its sandbox has that task's builds and fork server.
            last = getattr(self._last, "environment", None)
            chosen = last if last in fitting else next(iter(fitting), None)
            if chosen:
                self._idle.remove(chosen)
            return chosen

    def _create(self, spec: SandboxSpec, target: Task | Repository) -> Environment:
        preparations = None
        if self._cache is not None:
            scope = digest(judging_digest(spec.language), self.identity(spec.language, target))
            preparations = Preparations(self._cache, scope)
        with self._opening(spec, target, preparations) as sandbox:
            remove_test_cases(sandbox, spec.language, self._equip(sandbox, spec.language, target))
            return Environment(spec, sandbox, spec.language.runner(sandbox))

    def _equip(self, sandbox: Sandbox, language: Language, target: Task | Repository) -> Files:
        """Add the drivers, and return the repository's files."""
        add_drivers(sandbox, language)
        archive = self._repository(target).archive
        return unpack_files(archive()) if archive else SandboxFiles(sandbox)

    def _repository(self, target: Task | Repository) -> Repository:
        return Repository.of(target, self._repositories) if isinstance(target, Task) else target

    @contextmanager
    def _opening(
        self, spec: SandboxSpec, target: Task | Repository, preparations: Preparations | None = None
    ) -> Iterator[Sandbox]:
        """A new sandbox with the repository. It stays open, unless the block raises."""
        archive = (self._repository(target).archive or bytes)()
        sandbox = self._provider.open(spec, len(archive), preparations)
        try:
            with self._lock:
                if self._closed:
                    raise HarnessError("the judge was closed")
                self._open.add(sandbox)
            if archive:
                sandbox.unpack(archive, sandbox.paths.repo)
            yield sandbox
        except BaseException:
            self._discard(sandbox)
            raise

    def _discard(self, sandbox: Sandbox) -> None:
        sandbox.close()
        with self._lock:
            self._open.discard(sandbox)
