"""Runs a spec under the driver, which gives syntax, result, invocation and coverage in one process."""

import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import batch_limit, run_trials
from pytest_xrepotest.languages.kit.reports import Report, require_success
from pytest_xrepotest.languages.ruby.answers import as_placed
from pytest_xrepotest.languages.ruby.findings import CleanRun, evidence_of, fate_of, with_other_processes
from pytest_xrepotest.languages.ruby.projects import ENVIRONMENT, HELPERS, SHOWN_CHARACTERS, prepare
from pytest_xrepotest.languages.ruby.specs import declared_constants, leading_requires, may_assert_without_rspec
from pytest_xrepotest.protocols import Driven, Driver, Evidence, Focal, Mutant, Runner, Sandbox, Trial
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.digests import digest

_CONTROL_SPEC = Path(__file__).with_name("drivers") / "control_spec.rb"
_MOST_CONSTANTS = 500
_SECONDS_TO_COMPILE = 300
#: Compiling a project's files costs more than it saves in its first few runs.
_RUNS_FROM_SOURCE = 3


@dataclass
class _Project:
    root: str
    #: Holds the project's load path.
    folder: str
    runs: int = 0
    is_compiled: bool = False
    #: Whether a fork server holds RSpec.
    is_served: bool = False


class RSpecRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = sandbox.paths
        self._compiled = f"{self._paths.tools}/compiled"
        self._root = cache(self._find_root)
        self._prepared = cache(self._prepare)
        self._known_to_load: set[str] = set()
        #: For a focal file and the features that a spec starts with: whether trials can share their loading.
        self._shares: dict[tuple[str, ...], bool] = {}

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        project, mark = self._project(focal), secrets.token_hex(8)
        project.runs += 1
        if project.runs > _RUNS_FROM_SOURCE:
            self._compile(project)
        self._write_spec(focal, code)
        driven = self._drive("judge", focal, timeout, declared=_declared(focal, code), mark=mark)
        project.is_served = Report.of(driven).has("served")
        evidence = evidence_of(driven, focal.function, mark)
        is_unsure = evidence.asserts is False and may_assert_without_rspec(code)
        return replace(evidence, asserts=None) if is_unsure else evidence

    def control(self, focal: Focal, timeout: float) -> Evidence:
        if (key := digest(focal.path, focal.source.hex())) not in self._known_to_load:
            self._write_spec(focal, "")
            checked = self._drive("check", focal, timeout).run
            if not checked.ok:
                cause = "it takes too long" if checked.timed_out else checked.output.strip()[:SHOWN_CHARACTERS]
                raise HarnessError(f"{focal.path} or its project's set-up does not load even without a test: {cause}")
            self._known_to_load.add(key)
        return self.judge(focal, _CONTROL_SPEC.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        texts = {str(index): _text_of(mutant.focal, focal) for index, mutant in enumerate(mutants)}
        driven = self._drive("viable", focal, _SECONDS_TO_COMPILE, (), count=len(mutants), **texts)
        require_success(driven.run, f"cannot compile the mutants of {focal.path}")
        return {mutants[index].id for index in Report.of(driven).numbers("viable")}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        assert isinstance(clean, CleanRun)
        self._compile(self._project(focal))
        # The compiled copy of the focal file would hand the original to the test.
        self._write_spec(focal, code, f"{self._compiled}/own/{focal.path}c")
        features = leading_requires(as_placed(code) if not focal.test_file else code, self._spec(focal))
        fields = {"declared": _declared(focal, code), "features": features, **clean.limits(timeout)}
        key = (focal.path, *features)

        def trial(mutant: Mutant, mark: str) -> Trial:
            # The test's other Ruby processes get this request too.
            request = self._request("trials", focal, text=_text_of(mutant.focal, focal), mark=mark)
            return Trial(request, mutant.focal.source if clean.from_disk else mutant.shown)

        def start(waiting: Sequence[Mutant]) -> Driven:
            marks = [secrets.token_hex(8) for _ in waiting]
            trials, limit = list(map(trial, waiting, marks)), batch_limit(waiting, timeout)
            if not clean.from_disk and self._shares.get(key, True):
                how = "late" if key in self._shares else "unknown"
                driven = self._drive("trials", focal, limit, trials, start=how, **fields)
                # Without a trial, the set-up has started a thread or made a file, which each must do for itself.
                self._shares[key] = bool(driven.trials)
                if driven.trials:
                    return driven
            driven = self._drive("trials", focal, limit, trials, start="at_once", **fields)
            if not driven.trials:
                raise HarnessError(f"cannot run the mutants of {focal.path}: {driven.run.output[-SHOWN_CHARACTERS:]}")
            return with_other_processes(driven, marks)

        return run_trials(mutants, start, lambda report: fate_of(report, clean))

    def _drive(self, job: str, focal: Focal, timeout: float, trials: Sequence[Trial] = (), **fields: object) -> Driven:
        project = self._project(focal)
        driver = Driver(self._command("driver", project), project.root, ENVIRONMENT, serves=True)
        return self._sandbox.drive(driver, self._request(job, focal, **fields), timeout=timeout, trials=trials)

    def _request(self, job: str, focal: Focal, **fields: object) -> str:
        function = focal.function
        return _encoded(
            job=job,
            repository=self._paths.repo,
            spec=self._spec(focal),
            helpers=HELPERS,
            focal=f"{self._paths.repo}/{focal.path}",
            first_line=function.start_line,
            last_line=function.end_line,
            column=function.node.start_point.column,
            head=function.node.start_byte,
            tail=len(focal.source) - function.node.end_byte,
            **fields,
        )

    def _project(self, focal: Focal) -> _Project:
        return self._prepared(self._root(PurePosixPath(focal.test_file or focal.path).parent))

    def _spec(self, focal: Focal) -> str:
        """A test of the repository's stands where its file stood, and keeps its paths and its names as they are."""
        if focal.test_file:
            return f"{self._paths.repo}/{focal.test_file}"
        return f"{self._project(focal).root}/spec/temp_spec.rb"

    def _write_spec(self, focal: Focal, code: str, *removed: str) -> None:
        content = (code if focal.test_file else as_placed(code)).encode()
        self._sandbox.write({self._spec(focal): content, **dict.fromkeys(removed)})

    def _find_root(self, folder: PurePosixPath) -> str:
        """The nearest folder with a Gemfile, as in XRepoTest; else the nearest with a gemspec; else the top."""
        upwards = [str(PurePosixPath(self._paths.repo, each)) for each in (folder, *folder.parents)]
        patterns = (f"{shlex.quote(each)}/{name}" for name in ("Gemfile", "*.gemspec") for each in upwards)
        found = self._sandbox.build(f'for f in {" ".join(patterns)}; do [ -f "$f" ] && printf %s "$f" && break; done')
        return found.output.rpartition("/")[0] or self._paths.repo

    def _prepare(self, root: str) -> _Project:
        project = _Project(root, f"{self._paths.tools}/projects/{digest(root)[:12]}")
        prepare(self._sandbox, root, project.folder)
        return project

    def _compile(self, project: _Project) -> None:
        if not project.is_compiled:
            command = self._command("compile", project, *(["served"] if project.is_served else []))
            require_success(
                self._sandbox.build(command, env=ENVIRONMENT), f"cannot compile the files in {project.root}"
            )
            project.is_compiled = True

    def _command(self, name: str, project: _Project, *arguments: str) -> str:
        start = ["exec", "ruby", "--disable-gems", f"{self._paths.tools}/bin/{name}.rb"]
        return shlex.join([*start, project.folder, self._compiled, self._paths.repo, *arguments])


def _encoded(**fields: object) -> str:
    """Each field is `name=HEX`, and a zero byte parts the items of a list."""
    return " ".join(f"{name}={_bytes_of(value).hex()}" for name, value in fields.items())


def _bytes_of(value: object) -> bytes:
    if isinstance(value, list | tuple):
        return b"\0".join(map(_bytes_of, value))
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")


def _declared(focal: Focal, code: str) -> list[str]:
    declared = [] if focal.test_file else declared_constants(code)[:_MOST_CONSTANTS]
    return [f"{line}:{kind}:{name[:100]}" for line, kind, name in declared]


def _text_of(version: Focal, original: Focal) -> bytes:
    start, end = original.function.node.byte_range
    return version.source[start : len(version.source) - (len(original.source) - end)]
