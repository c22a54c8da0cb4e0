"""Runs an answer under the driver, which gives syntax, result, invocation and coverage in one run."""

import copy
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import (
    batch_limit,
    control_killed,
    mutant_limit,
    run_in_batches,
    run_on_disk,
    stage_edits,
)
from pytest_xrepotest.languages.kit.reports import Report, require_success
from pytest_xrepotest.languages.python.command import ANSWER, Driver
from pytest_xrepotest.languages.python.layout import (
    APPLICATION_FILES,
    PROJECT_FILES,
    Layout,
    folder_for_test,
    layout_of,
)
from pytest_xrepotest.languages.python.reformat import reformatted
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox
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


class _NotSwitchable(Exception):
    """The test also runs the function by a route that a mutant in memory does not reach, such as a subprocess."""


class PytestRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = _listed(sandbox)
        self._extensions = [path for path in self._paths if path.endswith(".so")]
        self._driver = Driver(sandbox, self._paths)
        self._folder_for_test = cache(partial(folder_for_test, paths=self._paths))
        self._compiled: set[str] = set()
        #: The level of support for each focal file and test file, once a control test has found it.
        self._support: dict[tuple[str, str | None], str] = {}
        self._fields: Mapping[str, object] = {}
        self._files: Mapping[str, bytes] = {}
        self._control = ""
        require_success(self._driver.build("prepare", {}), "Python needs pytest and coverage.py")

    def extended(self, focal: Focal, fields: Mapping[str, object], files: Mapping[str, bytes], control: str) -> Runner:
        """A copy of this runner for one function. Its jobs have more fields and files, and another control test."""
        module = self._layout(focal).module
        runner = copy.copy(self)
        runner._fields, runner._files, runner._control = {**fields, "module": module}, files, control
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
        job = {**self._function(focal), "edits": stage_edits(self._sandbox, focal, mutants)}
        built = require_success(self._driver.build("viable", job), f"cannot compile the mutants of {focal.path}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        support = self._support.get((focal.path, focal.test_file), "all")

        def in_memory(waiting: Sequence[Mutant]) -> Report:
            job = {"edits": stage_edits(self._sandbox, focal, waiting), "timeout": timeout}
            report = self._run("mutate", focal, code, support, job, batch_limit(waiting, timeout))
            if not report.has("switchable"):
                raise _NotSwitchable
            return report

        with suppress(_NotSwitchable):
            outcomes = run_in_batches(mutants, in_memory)
            if not control_killed(mutants, outcomes):
                return outcomes
        on_disk = partial(self._run, "on_disk", focal, code, support, {}, mutant_limit(clean, timeout, slowdown=5))
        return run_on_disk(self._sandbox, focal, mutants, on_disk, reformatted)

    def _settle(self, focal: Focal, timeout: float) -> tuple[str, Evidence]:
        """The support that tests of this file get, and how the control test does with it."""
        code, tried = self._control or _CONTROL.format(module=self._layout(focal).module), []
        known = self._support.get((focal.path, focal.test_file))
        for support in [known] if known else _SUPPORT:
            tried.append(self._judge(focal, code, timeout, support))
            if _passes(tried[-1]):
                if not focal.is_mutant:
                    self._support[focal.path, focal.test_file] = support
                return support, tried[-1]
        return known or "all", tried[0]

    def _judge(self, focal: Focal, code: str, timeout: float, support: str) -> Evidence:
        report = self._run("judge", focal, code, support, {}, timeout)
        evidence = report.evidence(focal.function)
        is_covered = all((evidence.invoked, *(evidence.lines or {}).values(), *(evidence.branches or {}).values()))
        # numba was loaded, so the function may have run as machine code, which coverage cannot see.
        if report.has("jit") and not is_covered:
            plain = self._run("judge", focal, code, support, {"without_jit": True, "timeout": timeout}, 2 * timeout)
            measured = (record for record in plain.records if "tally" not in record)
            evidence = Report(report.run, [*report.records, *measured]).evidence(focal.function)
        return replace(evidence, log=_SUPPORT[support] + evidence.log) if evidence.compiled else evidence

    def _run(
        self, action: str, focal: Focal, code: str, support: str, more: Mapping[str, object], limit: float
    ) -> Report:
        layout = self._layout(focal)
        folder = layout.root if support == "none" else self._folder_for_test(focal.path)
        answer = self._driver.path(focal.test_file or posixpath.join(folder, ANSWER))
        if focal.test_file:
            root = layout_of(focal.test_file, self._paths.__contains__).root
            layout = replace(layout, root=root, import_folders=tuple(dict.fromkeys((*layout.import_folders, root))))
        # Python would import a module that the install compiled, with Cython say, in place of its source.
        stem = focal.path.removesuffix("py")
        compiled = dict.fromkeys(self._driver.path(each) for each in self._extensions if each.startswith(stem))
        self._sandbox.write({**compiled, **self._files, answer: code.encode()})
        test = {"answer": answer, "is_own_test": bool(focal.test_file), "support": support}
        job = {**self._function(focal), **test, **self._fields, **more}
        return Report.parse(*self._driver.run(action, layout, job, limit))

    def _layout(self, focal: Focal) -> Layout:
        layout = layout_of(focal.path, self._paths.__contains__)
        if layout.package not in self._compiled:
            # The bytecode is checked by hash, since a time stamp misses a file that is replaced within a second.
            options = ["-qq", "--invalidation-mode=checked-hash", self._driver.path(layout.package)]
            self._sandbox.build(shlex.join(["python3", "-I", "-m", "compileall", *options]))
            self._compiled.add(layout.package)
        return layout

    def _function(self, focal: Focal) -> dict[str, object]:
        node = focal.function.node
        return {"focal": self._driver.path(focal.path), "start": node.start_byte, "end": node.end_byte}


def _passes(evidence: Evidence) -> bool:
    return bool(evidence.run and evidence.run.ok and evidence.tally and evidence.tally.passed)


def _listed(sandbox: Sandbox) -> frozenset[str]:
    """The files that decide a layout. The list goes to a file, since the sandbox cuts long output."""
    listing = f"{sandbox.paths.stage}/listing"
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in ("*.py", "*.so", *PROJECT_FILES, *APPLICATION_FILES))
    sandbox.build(f"find . -type f \\( {names} \\) -print0 >{shlex.quote(listing)}")
    found = (sandbox.read(listing) or b"").decode(errors="replace").split("\0")[:-1]
    return frozenset(path.removeprefix("./") for path in found)
