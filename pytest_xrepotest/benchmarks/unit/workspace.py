"""An agent's copy of a repository: without its tests, and with a place for the new one."""

import shlex
from collections.abc import Callable

from pytest_xrepotest.environments.by_hand import provide_runner
from pytest_xrepotest.environments.files import SandboxFiles
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.roles import is_vendored, role_of
from pytest_xrepotest.prompts.rendering import fenced
from pytest_xrepotest.protocols import Language, Sandbox
from pytest_xrepotest.records import Answer, Task
from pytest_xrepotest.store.archives import pack_files


class TestWorkspace:
    def __init__(self, sandbox: Sandbox, language: Language, task: Task) -> None:
        self._sandbox, self._language = sandbox, language
        self._remove_tests(task)
        files = SandboxFiles(sandbox)
        placed = language.placement(files, locate(language, task, files.get(task.path_in_repository)), "", "answer")
        if placed is None or language.outline is None:
            raise UsageError(f"an agent cannot work in {language.title}, whose plugin does not say where a test goes")
        self.file = next(iter(placed.files))
        #: The test goes into the function's own file.
        self.is_inline = self.file == task.path_in_repository
        sandbox.unpack(pack_files(placed.files), sandbox.paths.repo)
        #: Shell commands that make the toolchain and `run-answer` ready.
        self.setup = provide_runner(sandbox, language, placed)
        self._blank = self._written()

    def delivery(self, redact: Callable[[str], str]) -> Answer:
        written = self._written()
        is_new = written.split() != self._blank.split()
        return Answer(text=fenced(redact(written).rstrip(), self._language.fence_tags[0]) if is_new else "")

    def _written(self) -> str:
        source = self._sandbox.read(f"{self._sandbox.paths.repo}/{self.file}") or b""
        pieces = [source[start:end] for start, end in self._inline_tests(source)] if self.is_inline else [source]
        return b"\n".join(pieces).decode(errors="replace")

    def _remove_tests(self, task: Task) -> None:
        sandbox, outline, subfolder = self._sandbox, self._language.outline, origin_of(task).subfolder
        files = SandboxFiles(sandbox)
        own = [path for path in files if not is_vendored(path)]
        tests = {path for path in own if role_of(path, outline, subfolder) == "test"} - {task.path_in_repository}
        listing = f"{sandbox.paths.stage}/tests"
        sandbox.write({listing: "".join(f"{path}\0" for path in tests).encode()})
        sandbox.build(f"xargs -0 rm -f -- <{shlex.quote(listing)}")
        sources = {path: files.get(path, b"") for path in own if outline and path.endswith(outline.suffixes)}
        stripped = {}
        for path, source in sources.items():
            for start, end in reversed(self._inline_tests(source)):
                stripped[path] = source = source[:start] + source[end:]
        if stripped:
            sandbox.unpack(pack_files(stripped), sandbox.paths.repo)

    def _inline_tests(self, source: bytes) -> list[tuple[int, int]]:
        """Their bytes, in order. One that lies in another is left out."""
        outline = self._language.outline
        nodes = outline.inline_tests(self._language.parse(source)) if outline and b"test" in source.lower() else ()
        ranges: list[tuple[int, int]] = []
        for node in sorted(nodes, key=lambda each: (each.start_byte, -each.end_byte)):
            if not ranges or node.start_byte >= ranges[-1][1]:
                ranges.append((node.start_byte, node.end_byte))
        return ranges
