"""Asks a language server, which runs in the repository's container, through pygls."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import TimeoutError as NoReplyYet
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from pygls.protocol import LanguageServerProtocol

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.prompts.context.definitions import Definition, SourceFile, Use
from pytest_xrepotest.prompts.context.lsp_records import Location, Resolver
from pytest_xrepotest.prompts.context.symbols import Symbols
from pytest_xrepotest.protocols import DEPENDENCIES, STDOUT, LanguageServer, Sandbox

#: A first request can wait for the whole project to be read.
_PATIENCE = 300.0
#: The protocol's codes for "ask again": the content changed, or the server gave the request up.
_ASK_AGAIN = (-32801, -32802)
_ATTEMPTS = 5
_STATUS = "experimental/serverStatus"
# Servers send much that a client may ignore, and pygls would log each such message.
logging.getLogger("pygls").addHandler(logging.NullHandler())


class _UntypedReplies(LanguageServerProtocol):
    """pygls drops a reply that does not fit its types, as pylsp's first does not, and waits for ever."""

    def get_result_type(self, method: str) -> None:
        return None


class ServerResolver(Resolver):
    def __init__(self, sandbox: Sandbox, server: LanguageServer, symbols: Symbols) -> None:
        super().__init__(symbols)
        self._sandbox, self._server, self._corpus = sandbox, server, symbols.corpus
        self._process = sandbox.start(server.command)
        self._client = LanguageClient("pytest-xrepotest", "1", _UntypedReplies)
        self._ended, self._ready, self._said = threading.Event(), threading.Event(), b""
        self._opened: set[str] = set()
        self._outside: dict[str, SourceFile | None] = {}
        self._client.protocol.set_writer(self._process)
        self._client.feature(_STATUS)(lambda status: self._ready.set() if status.quiescent else None)
        reader, writer = os.pipe()
        threading.Thread(target=self._pump, args=(writer,), daemon=True).start()
        threading.Thread(target=self._listen, args=(reader,), daemon=True).start()
        self._initialise()

    def definitions(self, file: SourceFile, use: Use, owner: str) -> Iterable[Location]:
        return self._locations(types.TEXT_DOCUMENT_DEFINITION, types.DefinitionParams(**self._position(file, use)))

    def references(self, file: SourceFile, use: Use, meant: Definition) -> Iterable[Location]:
        asked = types.ReferenceParams(context=types.ReferenceContext(False), **self._position(file, use))
        return sorted(
            self._locations(types.TEXT_DOCUMENT_REFERENCES, asked), key=lambda each: (each[0] != meant.path, each)
        )

    def outside(self, path: str) -> SourceFile | None:
        """The standard library is left out: a model knows it."""
        if path not in self._outside:
            source = self._sandbox.read(path) if path.startswith(f"{DEPENDENCIES}/") else None
            self._outside[path] = self._symbols.parse(path, source) if source else None
        return self._outside[path]

    def close(self) -> None:
        self._process.close()

    def _initialise(self) -> None:
        root = _uri(self._sandbox.paths.repo)
        asked = types.InitializeParams(
            capabilities=types.ClientCapabilities(experimental={"serverStatusNotification": True}),
            root_uri=root,
            workspace_folders=[types.WorkspaceFolder(root, self._corpus.repository)],
            initialization_options=dict(self._server.options),
        )
        if self._request(types.INITIALIZE, asked) is None:
            raise self._fault("refused to start")
        self._client.initialized(types.InitializedParams())
        deadline = time.monotonic() + _PATIENCE
        while self._server.announces_readiness and not self._ready.wait(0.1):
            self._check_alive(deadline)

    def _position(self, file: SourceFile, use: Use) -> dict[str, Any]:
        uri = _uri(f"{self._sandbox.paths.repo}/{file.path}")
        if uri not in self._opened:
            document = types.TextDocumentItem(uri, self._corpus.language.name, 1, file.source.decode(errors="replace"))
            with suppress(OSError):
                self._client.text_document_did_open(types.DidOpenTextDocumentParams(document))
            self._opened.add(uri)
        return {"text_document": types.TextDocumentIdentifier(uri), "position": types.Position(use.row, use.column)}

    def _locations(self, method: str, asked: object) -> list[Location]:
        reply = self._request(method, asked) or []
        found = []
        for each in reply if isinstance(reply, list) else [reply]:
            uri = _part(each, "uri") or _part(each, "targetUri")
            span = _part(each, "range") or _part(each, "targetSelectionRange")
            path = str(PurePosixPath(unquote(urlsplit(uri).path)))
            found.append((path.removeprefix(f"{self._sandbox.paths.repo}/"), _part(_part(span, "start"), "line")))
        return found

    def _request(self, method: str, asked: object) -> Any:
        """None where the server has no answer, as for a name that it cannot resolve."""
        deadline = time.monotonic() + _PATIENCE
        for attempt in range(_ATTEMPTS):
            try:
                reply = self._client.protocol.send_request(method, asked)
                while True:
                    with suppress(NoReplyYet):
                        return reply.result(0.2)
                    self._check_alive(deadline)
            except JsonRpcException as error:
                if error.code not in _ASK_AGAIN:
                    return None
                time.sleep(0.2 * 2**attempt)
            except OSError as error:
                raise self._fault("ended") from error
        raise self._fault("keeps asking to be asked again")

    def _check_alive(self, deadline: float) -> None:
        if self._ended.is_set():
            raise self._fault("ended")
        if time.monotonic() > deadline:
            raise self._fault(f"did not answer within {_PATIENCE:.0f} s")

    def _fault(self, what: str) -> HarnessError:
        said, language = " ".join(self._said.decode(errors="replace").split()), self._corpus.language.name
        return HarnessError(
            f"the language server `{self._server.command}` {what} in {self._corpus.repository}: {said or 'no output'}. "
            f"--xrepotest-language-server={language}=none does without it."
        )

    def _pump(self, writer: int) -> None:
        with suppress(OSError), open(writer, "wb") as pipe:
            for stream, chunk in self._process.output():
                if stream == STDOUT:
                    pipe.write(chunk)
                    pipe.flush()
                else:
                    self._said = (self._said + chunk)[-600:]

    def _listen(self, reader: int) -> None:
        try:
            with open(reader, "rb") as pipe:
                io_.run(threading.Event(), pipe, self._client.protocol, logging.getLogger("pygls"))
        finally:
            self._ended.set()


def _uri(path: str) -> str:
    return f"file://{quote(path)}"


def _part(value: Any, name: str) -> Any:
    """pygls makes an object of a reply, but leaves those in a list as they are."""
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)
