"""Runs a spec under the drivers, which give syntax, result, invocation and coverage in one process."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import run_in_turns
from pytest_xrepotest.languages.ruby.answers import as_placed
from pytest_xrepotest.languages.ruby.projects import HELPERS, LOCALE, SHOWN_CHARACTERS, prepare
from pytest_xrepotest.languages.ruby.reports import parse_report
from pytest_xrepotest.languages.ruby.specs import declared_constants
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.digests import digest

_CONTROL_SPEC = Path(__file__).with_name("drivers") / "control_spec.rb"
_MOST_CONSTANTS = 500
_ENVIRONMENT = {
    **LOCALE,
    # A heap that holds RSpec from the start saves a dozen collections. Ruby 3.3 renamed the first setting.
    "RUBY_GC_HEAP_INIT_SLOTS": "100000",
    **{f"RUBY_GC_HEAP_{pool}_INIT_SLOTS": str(slots) for pool, slots in enumerate((100000, 30000, 20000, 4000, 2000))},
}


@dataclass(frozen=True)
class _Project:
    root: str
    #: Holds its load path and its compiled files.
    prepared: str


@dataclass(frozen=True)
class _EvidenceApart(Evidence):
    """The test entered the method under `eval` or in another process, where no mutant in memory reaches it."""


class RSpecRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = sandbox.paths
        self._by_folder: dict[PurePosixPath, _Project] = {}
        self._by_root: dict[str, _Project] = {}
        self._known_to_load: set[str] = set()

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        path = f"{self._paths.out}/report"
        run = self._run("judge", focal, code, timeout, path, self._paths.repo, *self._place(focal))
        report = parse_report(self._sandbox.read(path) or b"", focal.function.start_line, focal.function.end_line)
        if not report.compiled:
            return Evidence(compiled=False, log=run.output)
        kind = _EvidenceApart if report.apart else Evidence
        return kind(True, run.output, run, report.tally, report.entered, report.lines)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        if (key := digest(focal.path, focal.source.hex())) not in self._known_to_load:
            checked = self._run("check", focal, "", timeout, *self._place(focal))
            if not checked.ok:
                cause = "it takes too long" if checked.timed_out else checked.output.strip()[:SHOWN_CHARACTERS]
                raise HarnessError(f"{focal.path} or its project's set-up does not load even without a test: {cause}")
            self._known_to_load.add(key)
        return self.judge(focal, _CONTROL_SPEC.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        edits = self._stage_edits(focal, mutants)
        node = focal.function.node
        built = self._sandbox.build(self._driver("viable", edits, self._file(focal), node.start_byte, node.end_byte))
        if not built.ok:
            raise HarnessError(f"cannot compile the mutants of {focal.path}: {built.output[-SHOWN_CHARACTERS:]}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        path = f"{self._paths.out}/fates"

        def in_memory(waiting: Sequence[Mutant]) -> tuple[Completed, bytes]:
            arguments = path, self._paths.repo, self._stage_edits(focal, waiting), timeout, *self._place(focal)
            ended = self._run("mutate", focal, code, timeout * (len(waiting) + 2), *arguments)
            return ended, self._sandbox.read(path) or b""

        def on_disk(mutant: Mutant) -> dict[str, Fate]:
            self._sandbox.write({self._file(focal): _quoting_the_original(mutant, focal)})
            limit = min(timeout, 10 * clean.run.seconds + 5) if clean.run else timeout
            ended = self._run("fate", focal, code, limit, path, mutant.id)
            return run_in_turns([mutant], lambda _: (ended, self._sandbox.read(path) or b""))

        if not isinstance(clean, _EvidenceApart):
            return run_in_turns(mutants, in_memory)
        fates = {name: fate for mutant in mutants for name, fate in on_disk(mutant).items()}
        self._sandbox.write({self._file(focal): focal.source})
        return fates

    def _run(self, driver: str, focal: Focal, code: str, timeout: float, *arguments: object) -> Completed:
        """A test of the repository's stands where its file stood, and keeps its paths and its names as they are."""
        project = self._project(PurePosixPath(focal.test_file or focal.path).parent)
        spec = f"{self._paths.repo}/{focal.test_file}" if focal.test_file else f"{project.root}/spec/temp_spec.rb"
        declared = [] if focal.test_file else declared_constants(code)[:_MOST_CONSTANTS]
        variables = {
            "XREPOTEST_SPEC": spec,
            "XREPOTEST_HELPERS": " ".join(HELPERS),
            "XREPOTEST_DECLARED": " ".join(f"{line}:{kind}:{name[:100]}" for line, kind, name in declared),
        }
        self._sandbox.write({spec: (code if focal.test_file else as_placed(code)).encode()})
        command = self._driver(driver, project.prepared, *arguments)
        return self._sandbox.run(command, timeout=timeout, cwd=project.root, env={**_ENVIRONMENT, **variables})

    def _project(self, folder: PurePosixPath) -> _Project:
        if folder not in self._by_folder:
            root = self._root(folder)
            if root not in self._by_root:
                self._by_root[root] = self._prepare(root)
            self._by_folder[folder] = self._by_root[root]
        return self._by_folder[folder]

    def _root(self, folder: PurePosixPath) -> str:
        """The nearest folder with a Gemfile, as in XRepoTest; else the nearest with a gemspec; else the top."""
        upwards = [str(PurePosixPath(self._paths.repo, each)) for each in (folder, *folder.parents)]
        patterns = (f"{shlex.quote(each)}/{name}" for name in ("Gemfile", "*.gemspec") for each in upwards)
        found = self._sandbox.build(f'for f in {" ".join(patterns)}; do [ -f "$f" ] && printf %s "$f" && break; done')
        return found.output.rpartition("/")[0] or self._paths.repo

    def _prepare(self, root: str) -> _Project:
        project = _Project(root, f"{self._paths.tools}/projects/{len(self._by_root)}")
        prepare(self._sandbox, root, project.prepared)
        return project

    def _stage_edits(self, focal: Focal, mutants: Sequence[Mutant]) -> str:
        """One line a mutant: its id, the bytes that go, and those that come in their place, in hexadecimal."""
        lines = []
        for mutant in mutants:
            start, end, source = mutant.edit.start, mutant.edit.end, mutant.focal.source
            lines.append(f"{mutant.id} {start} {end} {source[start : end + len(source) - len(focal.source)].hex()}\n")
        path = f"{self._paths.stage}/edits"
        self._sandbox.write({path: "".join(lines).encode()})
        return path

    def _driver(self, name: str, *arguments: object) -> str:
        return shlex.join(["exec", "ruby", "--disable-gems", f"{self._paths.tools}/{name}.rb", *map(str, arguments)])

    def _file(self, focal: Focal) -> str:
        return f"{self._paths.repo}/{focal.path}"

    def _place(self, focal: Focal) -> tuple[object, ...]:
        function = focal.function
        return self._file(focal), function.start_line, function.node.start_point.column, function.end_line


def _quoting_the_original(mutant: Mutant, focal: Focal) -> bytes:
    """A test that looks for the method's text in the file finds it in a comment, and so kills nothing."""
    if b"\n__END__" in focal.source:
        return mutant.focal.source
    return mutant.focal.source + b"".join(b"\n# " + line for line in focal.function.text.encode().split(b"\n")) + b"\n"
