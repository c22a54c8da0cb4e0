"""Finds the mutants of a whole command-line tool, and builds them all into one program."""

import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace

from pytest_xrepotest.environments.files import SandboxFiles
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import SWITCH, Completed, Files, Focal, Language, Mutant, Mutated, Sandbox
from pytest_xrepotest.store.archives import pack_folder
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.trees import Executable
from pytest_xrepotest.store.untrusted import unpack_checked


def switched_to(program: bytes, mutant_id: str) -> bytes:
    return program.replace(SWITCH, SWITCH[: -len(mutant_id)] + mutant_id.encode())


def only(functions: Mutated, ids: Collection[str]) -> Mutated:
    kept = ((focal, [mutant for mutant in mutants if mutant.id in ids]) for focal, mutants in functions)
    return [(focal, mutants) for focal, mutants in kept if mutants]


class ToolSource:
    """A tool's source code in a sandbox. `program` chooses among several programs that it builds."""

    def __init__(self, sandbox: Sandbox, language: Language, program: str = "") -> None:
        assert language.tool_builder and language.outline
        self._sandbox, self._language, self._program = sandbox, language, program
        self._builder, self._outline = language.tool_builder, language.outline
        self._scripts = f"{sandbox.paths.tools}/tool"
        sandbox.unpack(pack_folder(self._builder.scripts), self._scripts)

    def mutants(self) -> Mutated:
        """The mutants of every function outside tests. A mutant keeps its id while its function is unchanged."""
        files = SandboxFiles(self._sandbox)
        paths = (path for path in files if path.endswith(self._outline.suffixes))
        own = (path for path in paths if role_of(path, self._outline) == "code")
        return [each for path in own for each in self._mutants_in(path, files[path])]

    def build(self, functions: Mutated) -> bytes:
        done = self._build(functions)
        program = self._sandbox.read(f"{self._sandbox.paths.repo}/executable") if done.ok else None
        if program is None:
            cause = "over --xrepotest-build-timeout" if done.timed_out else "its program is too large"
            raise HarnessError(f"the tool does not build: {done.output.strip()[-3000:] or cause}")
        return program

    def buildable(self, functions: Mutated) -> Mutated:
        """Leave out the functions whose mutated copies clash, as happens when a body declares a method."""
        if not functions or self._build(functions).ok:
            return functions
        half = len(functions) // 2
        return [*self.buildable(functions[:half]), *self.buildable(functions[half:])] if half else []

    def implementation(self) -> Files | None:
        """The source as a submission that builds offline, unless that is too large. It is the last thing to ask."""
        self._sandbox.reset()
        packed = f"{self._sandbox.paths.stage}/source.tar.gz"
        command = f"rm -f executable && sh {self._scripts}/vendor.sh && tar -czf {packed} ."
        done = self._sandbox.build(f"{self._builder.shell_setup}\n{command}")
        if not done.ok:
            raise HarnessError(f"the tool's dependencies cannot be copied: {done.output.strip()[-3000:]}")
        if (archive := self._sandbox.read(packed)) is None:
            return None
        script = (
            f"#!/bin/sh\nPROGRAM={shlex.quote(self._program)}\n{(self._builder.scripts / 'compile.sh').read_text()}"
        )
        return {**unpack_checked(archive, trusted=True), "compile.sh": Executable(script.encode())}

    def _mutants_in(self, path: str, source: bytes) -> Iterator[tuple[Focal, list[Mutant]]]:
        if role_of(path, self._outline, source=source) != "code":
            return
        tests, outer_end = list(self._outline.inline_tests(self._language.parse(source))), 0
        namesakes: list[str] = []
        for function in self._language.functions(source):
            node, focal = function.node, Focal(path, source, function)
            is_nested, outer_end = node.start_byte < outer_end, max(outer_end, node.end_byte)
            is_test = any(test.start_byte <= node.start_byte < test.end_byte for test in tests)
            if function.is_sound and not (is_nested or is_test) and self._builder.can_switch(focal):
                namesakes.append(function.name)
                place = (path, function.name, namesakes.count(function.name))
                found = [replace(each, id=digest(place, each.id)[:10]) for each in mutants_of(self._language, focal)]
                yield focal, found

    def _build(self, functions: Mutated) -> Completed:
        self._sandbox.reset()
        for path in dict.fromkeys(focal.path for focal, _ in functions):
            files = self._builder.switched([each for each in functions if each[0].path == path])
            self._sandbox.write({f"{self._sandbox.paths.repo}/{name}": content for name, content in files.items()})
        command = f"{self._builder.shell_setup}\nrm -f executable; sh {self._scripts}/switched.sh"
        return self._sandbox.build(command, env={"PROGRAM": self._program})
