"""An agent's copy of a repository: without its test cases, and with a place for the new one."""

from collections.abc import Callable

from pytest_xrepotest.environments.files import SandboxFiles, remove_files, remove_test_cases
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.interactive import provide_runner
from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.roles import is_vendored, role_of
from pytest_xrepotest.prompts.rendering import fenced
from pytest_xrepotest.protocols import Language, Sandbox
from pytest_xrepotest.records import Answer, Task
from pytest_xrepotest.store.archives import pack_files


class TestWorkspace:
    def __init__(self, sandbox: Sandbox, language: Language, task: Task) -> None:
        self._sandbox, self._language = sandbox, language
        if language.support:
            remove_test_cases(sandbox, language, SandboxFiles(sandbox))
        else:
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
        # Helpers that the agent left as they were are in the judge's copy too.
        untouched = [piece.split() for piece in self._blank]
        written = "\n".join(piece for piece in self._written() if piece.split() not in untouched)
        return Answer(text=fenced(redact(written).rstrip(), self._language.fence_tags[0]) if written.strip() else "")

    def _written(self) -> list[str]:
        source = self._sandbox.read(f"{self._sandbox.paths.repo}/{self.file}") or b""
        pieces = [source[start:end] for start, end in self._inline_tests(source)] if self.is_inline else [source]
        return [piece.decode(errors="replace") for piece in pieces]

    def _remove_tests(self, task: Task) -> None:
        """Remove tests with their support, for a language that cannot tell the two apart."""
        sandbox, outline, subfolder = self._sandbox, self._language.outline, origin_of(task).subfolder
        files = SandboxFiles(sandbox)
        own = [path for path in files if not is_vendored(path)]
        tests = {path for path in own if role_of(path, outline, subfolder) == "test"} - {task.path_in_repository}
        remove_files(sandbox, tests)
        sources = {path: files.get(path, b"") for path in own if outline and path.endswith(outline.suffixes)}
        stripped = {}
        for path, source in sources.items():
            for start, end in reversed(self._inline_tests(source)):
                stripped[path] = source = source[:start] + source[end:]
        if stripped:
            sandbox.unpack(pack_files(stripped), sandbox.paths.repo)

    def _inline_tests(self, source: bytes) -> list[tuple[int, int]]:
        """The byte ranges of the tests in a source file, in order. A test inside another is left out."""
        outline = self._language.outline
        nodes = outline.inline_tests(self._language.parse(source)) if outline and b"test" in source.lower() else ()
        ranges: list[tuple[int, int]] = []
        for node in sorted(nodes, key=lambda each: (each.start_byte, -each.end_byte)):
            if not ranges or node.start_byte >= ranges[-1][1]:
                ranges.append((node.start_byte, node.end_byte))
        return ranges
