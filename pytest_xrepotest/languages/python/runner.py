"""Runs an answer under the driver, which gives syntax, result, invocation and coverage in one run."""

import copy
import json
import posixpath
import secrets
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import batch_limit, run_trials
from pytest_xrepotest.languages.kit.preparing import build_once
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.python.analysis import Analysis, function_fields
from pytest_xrepotest.languages.python.command import ANSWER, Commands
from pytest_xrepotest.languages.python.habits import asserts, prepares_imports
from pytest_xrepotest.languages.python.layout import (
    APPLICATION_FILES,
    PROJECT_FILES,
    Layout,
    folder_for_test,
    layout_of,
)
from pytest_xrepotest.protocols import Driven, Evidence, Focal, Mutant, Runner, Sandbox, Trial
from pytest_xrepotest.records import Fate

_CONTROL = """\
import importlib
import warnings

def test_imports():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert importlib.import_module({module!r})
"""
_CONTROL_SECONDS = 120
_SHOWN_CHARACTERS = 1500
#: How much of the repository's set-up applies, and what a log says of that. A test gets the first under which the
#: control test passes.
_SUPPORT = {
    "all": "",
    "lenient": "A deprecation warning stops the repository's set-up, so such warnings are not errors here.\n",
    "settings": "No test passes with the repository's conftest files, so they are left out.\n",
    "none": "No test passes with the repository's pytest settings and plugins, so they are left out.\n",
}


#: The ways to give a trial its mutant, the fastest first. The driver's `mutating` describes them.
_DELIVERIES = ("direct", "switch", "file", "fresh")
#: The sealed report, and what the test's other processes measured.
_Run = tuple[Report, list[Mapping[str, object]]]


class _NotDelivered(Exception):
    """The test would also meet other code than its trial's."""


@dataclass(frozen=True)
class _Evidence(Evidence):
    #: The first of the deliveries that may suit the test.
    delivery: str = "switch"


class PytestRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = _listed(sandbox)
        self._extensions = [path for path in self._paths if path.endswith(".so")]
        self._bytecode = [path for path in self._paths if path.endswith(".pyc")]
        self._commands = Commands(sandbox, self._paths)
        self._analysis = Analysis(sandbox, self._commands)
        self._folder_for_test = cache(partial(folder_for_test, paths=self._paths))
        self._layout_of = cache(partial(layout_of, exists=self._paths.__contains__))
        self._compiled: set[str] = set()
        #: The level of support for each focal file and test file, once a control test has found it.
        self._support: dict[tuple[str, str | None], str] = {}
        #: What a fork server holds for each focal file and level of support, once a control test has listed it.
        self._libraries: dict[tuple[str, str], list[str]] = {}
        self._fields: Mapping[str, object] = {}
        self._control = ""
        self._on_report: Callable[[Report], None] = lambda report: None
        self._cache_tag = self._commands.prepare()

    def extended(self, fields: Mapping[str, object], control: str, on_report: Callable[[Report], None]) -> Runner:
        """A copy of this runner whose jobs have more fields, with another control test."""
        runner = copy.copy(self)
        runner._fields, runner._control, runner._on_report = fields, control, on_report
        return runner

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        known = self._support.get((focal.path, focal.test_file))
        evidence = self._judge(focal, code, timeout, known or "all")
        run = evidence.run
        if run is None or _passes(evidence) or run.tampered or (known and (evidence.invoked or not self._control)):
            return evidence
        support, control = self._settle(focal, _CONTROL_SECONDS)
        if not (_passes(control) or focal.is_mutant):
            log = control.log[-_SHOWN_CHARACTERS:]
            raise HarnessError(f"{focal.path} cannot be imported even without a test: {log}")
        return evidence if support == (known or "all") else self._judge(focal, code, timeout, support)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self._settle(focal, timeout)[1]

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        compiles = self._analysis.compiles(focal, [_function_in(mutant.focal, focal) for mutant in mutants])
        return {mutant.id for mutant, is_viable in zip(mutants, compiles, strict=True) if is_viable}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        support = self._support.get((focal.path, focal.test_file), "all")

        job: dict[str, object] = {"timeout": timeout, "may_load_early": not prepares_imports(code)}

        def start(delivery: str, waiting: Sequence[Mutant]) -> Driven:
            trials = [_trial(delivery, focal, each) for each in (waiting if "usual" in job else [None, *waiting])]
            limit = batch_limit(waiting, timeout)
            driven = self._drive(focal, code, support, {**job, "delivery": delivery}, limit, trials)
            if "usual" in job:
                return driven
            first, second = (Report.parse(driven.run, b"".join(driven.trials[at : at + 1])) for at in (0, 1))
            if first.has("usual"):
                job["usual"] = first.values("usual")[0]
                if not second.has("outcome"):
                    return start(delivery, waiting)
            elif delivery != _DELIVERIES[-1]:
                raise _NotDelivered
            return replace(driven, trials=driven.trials[1:])

        fastest = clean.delivery if isinstance(clean, _Evidence) else "file"
        for delivery in _DELIVERIES[_DELIVERIES.index(fastest) : -1]:
            with suppress(_NotDelivered):
                return run_trials(mutants, partial(start, delivery))
        return run_trials(mutants, partial(start, _DELIVERIES[-1]))

    def _settle(self, focal: Focal, timeout: float) -> tuple[str, Evidence]:
        """The support that tests of this file get, and how the control test does with it."""
        code, tried = self._control or self._import_test(focal), []
        known = self._support.get((focal.path, focal.test_file))
        for support in [known] if known else _SUPPORT:
            tried.append(self._judge(focal, code, timeout, support))
            if _passes(tried[-1]):
                if not focal.is_mutant:
                    self._support[focal.path, focal.test_file] = support
                return support, tried[-1]
        return known or "all", tried[0]

    def _judge(self, focal: Focal, code: str, timeout: float, support: str) -> Evidence:
        if not (focal.is_mutant or self._fields.get("is_rewritten")):
            self._analysis.outline(focal)
        control = self._find_libraries(focal, support)
        is_control = code == self._import_test(focal)
        report, elsewhere = control if control and is_control else self._run(focal, code, support, {}, timeout)
        self._on_report(report)
        evidence = self._evidence(focal, report, elsewhere)
        is_covered = all((evidence.invoked, *(evidence.lines or {}).values(), *(evidence.branches or {}).values()))
        # numba was loaded, so the function may have run as machine code, which coverage cannot see.
        if report.has("jit") and not is_covered:
            plain, further = self._run(focal, code, support, {"without_jit": True}, timeout)
            records = [*report.records, *_measurements(plain.records)]
            evidence = self._evidence(focal, Report(report.run, records), [*elsewhere, *further])
        if not evidence.compiled:
            return evidence
        makes_assertion = asserts(code, self._layout(focal).module)
        return replace(evidence, log=_SUPPORT[support] + evidence.log, asserts=makes_assertion)

    def _evidence(self, focal: Focal, report: Report, elsewhere: Sequence[Mapping[str, object]]) -> Evidence:
        whole = Report(report.run, [*report.records, *elsewhere])
        evidence = whole.evidence(focal.function)
        if report.has("compiled"):
            evidence = self._analysis.with_coverage(evidence, focal, [each.get("jump") for each in whole.records])
        # Another process of the test takes the function from the file.
        delivery = "file" if elsewhere else "direct" if report.has("plain") else "switch"
        return _Evidence(**vars(evidence), delivery=delivery)

    def _find_libraries(self, focal: Focal, support: str) -> _Run | None:
        """They come from a control test, so that no answer has a say in what the next one finds loaded.

        Returns its run, if it has been run now.
        """
        key, code = (focal.path, support), self._import_test(focal)
        if key in self._libraries or focal.test_file or focal.is_mutant or self._fields.get("is_rewritten"):
            return None
        self._libraries[key] = []
        report, elsewhere = self._run(focal, code, support, {"lists_libraries": True}, _CONTROL_SECONDS)
        if _passes(report.evidence(focal.function)) and report.strings("libraries"):
            self._libraries[key] = report.strings("libraries")
            if not _passes(self._run(focal, code, support, {}, _CONTROL_SECONDS)[0].evidence(focal.function)):
                self._libraries[key] = []
        return report, elsewhere

    def _run(self, focal: Focal, code: str, support: str, job: Mapping[str, object], limit: float) -> _Run:
        token = secrets.token_hex(8)
        driven = self._drive(focal, code, support, {"token": token, **job}, limit)
        lines = (line.partition(f"{token} ".encode())[2] for line in driven.unsealed.split(b"\n"))
        return Report.of(driven), _measurements(Report.parse(driven.run, b"\n".join(lines)).records)

    def _drive(
        self,
        focal: Focal,
        code: str,
        support: str,
        job: Mapping[str, object],
        limit: float,
        trials: Sequence[Trial] = (),
    ) -> Driven:
        layout, path = self._layout(focal), self._commands.path
        folder = layout.root if support == "none" else self._folder_for_test(focal.path)
        answer = path(focal.test_file or posixpath.join(folder, ANSWER))
        request = {**job, **function_fields(focal), "focal": path(focal.path), "module": layout.module, **self._fields}
        if focal.test_file:
            root = self._layout_of(focal.test_file).root
            layout = replace(layout, root=root, import_folders=tuple(dict.fromkeys((*layout.import_folders, root))))
        hidden = self._compiled_copies(focal, with_bytecode=bool(trials or self._fields.get("is_rewritten")))
        self._sandbox.write({**dict.fromkeys(map(path, hidden)), answer: code.encode()})
        is_apart = code != self._import_test(focal) and prepares_imports(code)
        libraries = [] if is_apart else self._libraries.get((focal.path, support), [])
        shared = {"answer": answer, "is_own_test": bool(focal.test_file), "support": support, "libraries": libraries}
        # Each of the repository's own test files would need a server, and is seldom run again.
        serves = not (focal.test_file or job.get("without_jit") or job.get("delivery") == "fresh")
        driver = self._commands.driver("testing", layout, shared, serves=serves)
        return self._sandbox.drive(driver, json.dumps(request), timeout=limit, trials=trials)

    def _import_test(self, focal: Focal) -> str:
        return _CONTROL.format(module=self._layout(focal).module)

    def _compiled_copies(self, focal: Focal, *, with_bytecode: bool) -> list[str]:
        """Python would import a module that the install compiled, with Cython say, in place of its source.

        It passes over the original's bytecode once the file has changed, but a test could load that by itself.
        """
        stem = focal.path.removesuffix("py")
        copies = [each for each in self._extensions if each.startswith(stem)]
        if with_bytecode:
            folder, name = posixpath.split(stem)
            cached = posixpath.join(folder, "__pycache__", name)
            copies += [f"{cached}{self._cache_tag}.pyc", *(each for each in self._bytecode if each.startswith(cached))]
        return copies

    def _layout(self, focal: Focal) -> Layout:
        layout = self._layout_of(focal.path)
        if layout.package not in self._compiled:
            # The bytecode is checked by hash, since a time stamp misses a file that is replaced within a second.
            options = ["-qq", "--invalidation-mode=checked-hash", self._commands.path(layout.package)]
            command = shlex.join(["exec", "python3", "-I", "-m", "compileall", *options])
            build_once(self._sandbox, command, self._commands.path(), _bytecode_of(layout.package, self._cache_tag))
            self._compiled.add(layout.package)
        return layout


def _bytecode_of(package: str, tag: str) -> list[str]:
    """As `find` takes it. A package can be a single file."""
    folder, name = posixpath.split(f"./{package}")
    if name.endswith(".py"):
        return [f"{folder}/__pycache__/{name.removesuffix('py')}{tag}.pyc"]
    return [f"./{package}", "-path", f"*/__pycache__/*.{tag}.pyc"]


def _trial(delivery: str, focal: Focal, mutant: Mutant | None) -> Trial:
    """Without a mutant, that of the function as written."""
    version = mutant.focal if mutant else focal
    request: dict[str, object] = {} if mutant else {"is_original": True}
    if delivery not in ("direct", "switch"):
        return Trial(json.dumps(request), version.source)
    request["function"] = _function_in(version, focal).hex()
    return Trial(json.dumps(request), mutant.shown if mutant else focal.source)


def _function_in(version: Focal, focal: Focal) -> bytes:
    start, end = focal.function.node.byte_range
    return version.source[start:].removesuffix(focal.source[end:])


def _measurements(records: Sequence[Mapping[str, object]]) -> list[Mapping[str, object]]:
    return [record for record in records if list(record) in (["entered"], ["jump"])]


def _passes(evidence: Evidence) -> bool:
    return bool(evidence.run and evidence.run.ok and evidence.tally and evidence.tally.passed)


def _listed(sandbox: Sandbox) -> frozenset[str]:
    """The files that decide a layout. The list goes to a file, since the sandbox cuts long output."""
    listing = f"{sandbox.paths.stage}/listing"
    patterns = ("*.py", "*.pyc", "*.so", *PROJECT_FILES, *APPLICATION_FILES)
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in patterns)
    sandbox.build(f"find . -type f \\( {names} \\) -print0 >{shlex.quote(listing)}")
    found = (sandbox.read(listing) or b"").decode(errors="replace").split("\0")[:-1]
    return frozenset(path.removeprefix("./") for path in found)
