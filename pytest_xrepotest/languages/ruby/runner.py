"""Runs a spec under the drivers, which give syntax, result, invocation and coverage in one process."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.fates import run_in_turns
from pytest_xrepotest.languages.ruby.answers import as_placed, required_features
from pytest_xrepotest.languages.ruby.reports import parse_report
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.digests import digest

_CHECK_SECONDS = 120
_CONTROL_SPEC = Path(__file__).with_name("drivers") / "control_spec.rb"
#: Tells check.rb that the library's main file must load, whatever its name.
_MAIN_FILE = "*"
_SHOWN_CHARACTERS = 1500
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    # A heap that holds RSpec from the start saves a dozen collections. Ruby 3.3 renamed the first setting.
    "RUBY_GC_HEAP_INIT_SLOTS": "100000",
    **{f"RUBY_GC_HEAP_{pool}_INIT_SLOTS": str(slots) for pool, slots in enumerate((100000, 30000, 20000, 4000, 2000))},
}


@dataclass(frozen=True)
class _Project:
    root: str
    #: Holds its load path and its compiled files.
    prepared: str

    @property
    def spec(self) -> str:
        return f"{self.root}/spec/temp_spec.rb"


class RSpecRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = sandbox.paths
        self._by_folder: dict[PurePosixPath, _Project] = {}
        self._by_root: dict[str, _Project] = {}
        self._known_to_load: set[str] = set()

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        project = self._project(focal)
        self._sandbox.write({project.spec: as_placed(code).encode()})
        path = f"{self._paths.out}/report"
        command = self._driver("judge", project.prepared, path, self._paths.repo, *self._place(focal))
        run = self._sandbox.run(command, timeout=timeout, cwd=project.root, env=_ENVIRONMENT)
        report = parse_report(self._sandbox.read(path) or b"", focal.function.start_line, focal.function.end_line)
        if not report.compiled:
            return Evidence(compiled=False, log=run.output)
        if not (run.ok or run.timed_out or run.tampered or report.entered or focal.is_mutant):
            self._demand_loading(project, focal, required_features(code))
        return Evidence(True, run.output, run, report.tally, report.entered, report.lines)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        self._demand_loading(self._project(focal), focal, [_MAIN_FILE])
        return self.judge(focal, _CONTROL_SPEC.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        edits = self._stage_edits(focal, mutants)
        node = focal.function.node
        built = self._sandbox.build(self._driver("viable", edits, self._file(focal), node.start_byte, node.end_byte))
        if not built.ok:
            raise HarnessError(f"cannot compile the mutants of {focal.path}: {built.output[-_SHOWN_CHARACTERS:]}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        project = self._project(focal)
        path = f"{self._paths.out}/fates"

        def run(waiting: Sequence[Mutant]) -> tuple[Completed, bytes]:
            self._sandbox.write({project.spec: as_placed(code).encode()})
            edits = self._stage_edits(focal, waiting)
            command = self._driver(
                "mutate", project.prepared, path, self._paths.repo, edits, timeout, *self._place(focal)
            )
            ended = self._sandbox.run(command, timeout=timeout * (len(waiting) + 2), cwd=project.root, env=_ENVIRONMENT)
            return ended, self._sandbox.read(path) or b""

        return run_in_turns(mutants, run)

    def _project(self, focal: Focal) -> _Project:
        folder = PurePosixPath(focal.path).parent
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
        command = shlex.join(["ruby", f"{self._paths.tools}/prepare.rb", project.prepared, self._paths.repo])
        prepared = self._sandbox.build(command, cwd=root, env=_ENVIRONMENT)
        if not prepared.ok:
            raise HarnessError(f"cannot prepare the Ruby project in {root}: {prepared.output[-_SHOWN_CHARACTERS:]}")
        return project

    def _demand_loading(self, project: _Project, focal: Focal, required: Sequence[str]) -> None:
        key = digest(focal.path, focal.source.hex(), required)
        if key in self._known_to_load:
            return
        # A spec helper may load every spec file, so the answer must be out of the way.
        self._sandbox.write({project.spec: b""})
        command = self._driver("check", project.prepared, " ".join(required), *self._place(focal))
        checked = self._sandbox.run(command, timeout=_CHECK_SECONDS, cwd=project.root, env=_ENVIRONMENT)
        if not checked.ok:
            raise HarnessError(f"{focal.path} does not load even without a test: {checked.output[:_SHOWN_CHARACTERS]}")
        self._known_to_load.add(key)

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
