"""An agent's folder: the specification, perhaps the tool to run, and what the agent leaves there."""

import shlex
from collections.abc import Callable

from pytest_xrepotest.benchmarks.suite import submissions
from pytest_xrepotest.environments.files import SandboxFiles
from pytest_xrepotest.errors import BadArchive
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.records import Answer
from pytest_xrepotest.store.archives import pack_compressed
from pytest_xrepotest.store.trees import is_file, without
from pytest_xrepotest.store.untrusted import unpack_checked

_LITTER = (".git", ".pytest_cache", ".pytest-tmp", ".pytest_tmp", "__pycache__", "./executable", "./eval/results.xml")


class ToolWorkspace:
    def __init__(self, sandbox: Sandbox, setup: str, *, has_tool: bool) -> None:
        self._sandbox = sandbox
        self.setup = f"{setup}\n"
        self.has_tool = has_tool
        self._given = set(SandboxFiles(sandbox))

    def delivery(self, redact: Callable[[str], str]) -> Answer:
        """Pack the agent's files, without the specification and without build caches such as Cargo's `target`."""
        packed = f"{self._sandbox.paths.stage}/delivery.tar.gz"
        left_out = shlex.join(f"--exclude={each}" for each in (*_LITTER, "./spec.md"))
        self._sandbox.build(f"rm -rf {packed}; tar -czf {packed} --exclude-caches-all {left_out} .")
        if (archive := self._sandbox.read(packed)) is None:
            return submissions.as_answer(None)

        def clean(content: bytes) -> bytes:
            text = redact(content.decode(errors="surrogateescape"))
            return type(content)(text.encode(errors="surrogateescape"))

        try:
            files = unpack_checked(archive)
        except BadArchive as error:
            return submissions.refusal(redact(str(error)))
        if not any(map(is_file, without(files, *self._given).values())):
            return Answer(text="")
        return submissions.as_answer(pack_compressed({redact(path): clean(each) for path, each in files.items()}))
