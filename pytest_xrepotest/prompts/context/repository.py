"""One repository with its indexes and its language server, each made on first use."""

from __future__ import annotations

import shlex
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import HarnessError, InstallFailed, UsageError
from pytest_xrepotest.prompts.context.corpus import Corpus
from pytest_xrepotest.prompts.context.lsp_records import LspRecords, Resolver
from pytest_xrepotest.prompts.context.slicing import slice_of
from pytest_xrepotest.prompts.context.symbols import Symbols
from pytest_xrepotest.protocols import Files, Language, LanguageServer
from pytest_xrepotest.records import Task
from pytest_xrepotest.settings import Prompting
from pytest_xrepotest.store.archives import unpack_files
from pytest_xrepotest.store.jsonl import Record

if TYPE_CHECKING:
    from pytest_xrepotest.prompts.context.retrieval import Retriever

#: Small enough for any CPU.
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_WINDOW = 50
#: As many as the published records hold.
_WINDOWS_KEPT = 20
_INDEX = "tree-sitter"


class OpenRepository:
    def __init__(self, settings: Prompting, resources: Resources, language: Language, task: Task) -> None:
        assert language.outline
        self._settings, self._resources, self._language, self._task = settings, resources, language, task
        self._opened = ExitStack()
        self._files = self._read_files(language.outline.suffixes)
        self._corpus = Corpus(language, language.outline, task.repository, self._files, origin_of(task).subfolder)
        self._symbols = Symbols(self._corpus)
        self._window = settings.context_size or _DEFAULT_WINDOW
        self._count = max(settings.top_k or 0, _WINDOWS_KEPT)
        self._embedder = settings.embedder or DEFAULT_EMBEDDER

    def identity(self, mode: str) -> list[object]:
        """All that a mode's context depends on, besides the function."""
        retrieval = [self._window, self._count] if mode.startswith("rag_") else []
        dense = [self._embedder, self._settings.embedder_api_base] if mode == "rag_dense" else []
        server = [repr(self._server)] if mode == "lsp_context" else []
        return [self._corpus.digest, *retrieval, *dense, *server]

    def find(self, mode: str, task: Task) -> Record:
        """The keys to add to the task's record."""
        focal = locate(self._language, task, self._files.get(task.path_in_repository))
        if mode == "sliced":
            return {"sliced_context": slice_of(self._symbols, focal)}
        if mode == "rag_bm25":
            return {"retrieved_contexts_bm25": self._retriever.by_words(focal, self._count)}
        if mode == "rag_dense":
            found = self._retriever.by_meaning(focal, self._count)
            return {"retrieved_contexts_unixcoder": found, "embedder": self._embedder}
        resolver = self._server[0].command if self._server else _INDEX
        about = {"language": task.language, "repository": task.repository, "status": "ok", "resolver": resolver}
        return {
            "function_component": LspRecords(self._symbols, self._resolver, focal).fields(),
            "lsp_extraction": about,
        }

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def _environments(self) -> Environments:
        return self._resources.environments()

    def _read_files(self, suffixes: tuple[str, ...]) -> Files:
        if not self._task.repository_in_image:
            files = self._resources.repositories.files(self._task)
            return {path: files[path] for path in files if path.endswith(suffixes)}
        with self._environments.bare(self._language, self._task) as sandbox:
            archive = f"{sandbox.paths.stage}/sources.tar"
            names = [f"-name {shlex.quote(f'*{each}')}" for each in suffixes]
            listing = f"find . -name vendor -prune -o -type f \\( {' -o '.join(names)} \\) -print0"
            packed = sandbox.build(f"{listing} | tar --null -T - -cf {shlex.quote(archive)}")
            if not packed.ok or (content := sandbox.read(archive)) is None:
                raise HarnessError(
                    f"cannot read {self._task.repository} from its image: {packed.output or 'too large'}"
                )
        return unpack_files(content)

    @cached_property
    def _retriever(self) -> Retriever:
        from pytest_xrepotest.prompts.context.embedding import Embedder
        from pytest_xrepotest.prompts.context.retrieval import Retriever

        embedder = Embedder(self._embedder, self._settings.embedder_api_base, self._resources.cache)
        return Retriever(self._corpus, self._window, embedder, self._resources.progress)

    @cached_property
    def _server(self) -> tuple[LanguageServer, str] | None:
        """With what names its image. Our own servers are only in our own images."""
        named = dict(self._settings.language_server).get(self._language.name)
        server = None if named == "none" else LanguageServer(named) if named else self._language.server
        if server is None:
            return None
        provider, spec = self._resources.provider(), self._environments.spec(self._language, self._task)
        if not provider.is_interactive and named:
            raise UsageError("a language server runs in a container, so --xrepotest-language-server needs Docker")
        if provider.is_interactive and (named or provider.describe(spec).startswith("xrepotest-")):
            with suppress(InstallFailed):
                return server, provider.toolchain(spec)
        self._resources.progress(f"{spec.repository} has no {self._language.title} server here; an index stands in")
        return None

    @cached_property
    def _resolver(self) -> Resolver:
        if self._server is None:
            return Resolver(self._symbols)
        from pytest_xrepotest.prompts.context.server import ServerResolver

        self._resources.progress(f"starting the {self._language.title} language server in {self._task.repository}")
        sandbox = self._opened.enter_context(self._environments.bare(self._language, self._task))
        return self._opened.enter_context(closing(ServerResolver(sandbox, self._server[0], self._symbols)))
