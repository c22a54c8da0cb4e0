"""Runs an answer under the driver, which gives syntax, result, invocation and coverage in one run."""

import copy
import json
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import parse_fates, run_in_turns
from pytest_xrepotest.languages.python.command import ANSWER, Driver
from pytest_xrepotest.languages.python.layout import (
    APPLICATION_FILES,
    PROJECT_FILES,
    Layout,
    folder_for_test,
    layout_of,
)
from pytest_xrepotest.languages.python.reformat import reformatted
from pytest_xrepotest.languages.python.reports import Report, parse_report
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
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
    """The function does not only run from the code that was imported."""


class PytestRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = _listed(sandbox)
        self._extensions = [path for path in self._paths if path.endswith(".so")]
        self._driver = Driver(sandbox, self._paths)
        self._folder_for_test = cache(partial(folder_for_test, paths=self._paths))
        self._compiled: set[str] = set()
        #: By focal file and test file, once a control test has shown it.
        self._support: dict[tuple[str, str | None], str] = {}
        self._fields: Mapping[str, object] = {}
        self._files: Mapping[str, bytes] = {}
        self._control = ""
        prepared = self._driver.build("prepare", {})
        if not prepared.ok:
            raise HarnessError(f"Python needs pytest and coverage.py: {prepared.output[-_SHOWN_CHARACTERS:].strip()}")

    def extended(self, focal: Focal, fields: Mapping[str, object], files: Mapping[str, bytes], control: str) -> Runner:
        """A twin for one function, whose jobs have more fields and files, and another control test."""
        module = self._layout(focal).module
        twin = copy.copy(self)
        twin._fields, twin._files, twin._control = {**fields, "module": module}, files, control
        return twin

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
        built = self._driver.build("viable", {**self._function(focal), "edits": self._stage_edits(focal, mutants)})
        if not built.ok:
            raise HarnessError(f"cannot compile the mutants of {focal.path}: {built.output[-_SHOWN_CHARACTERS:]}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        support = self._support.get((focal.path, focal.test_file), "all")

        def run(waiting: Sequence[Mutant]) -> tuple[Completed, bytes]:
            job = {"edits": self._stage_edits(focal, waiting), "timeout": timeout}
            ended, report = self._run("mutate", focal, code, support, job, timeout * (len(waiting) + 2))
            if not report.startswith(b"switchable\n"):
                raise _NotSwitchable
            return ended, report

        with suppress(_NotSwitchable):
            fates = run_in_turns(mutants, run)
            if not any(fates[each.id].is_kill for each in mutants if each.focal.source == focal.source):
                return fates
        limit = min(timeout, 5 * clean.run.seconds + 5) if clean.run else timeout
        return self._run_from_disk(focal, code, mutants, support, limit)

    def _run_from_disk(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], support: str, limit: float
    ) -> dict[str, Fate]:
        """The plain way: each in a new process."""
        fates, file = dict.fromkeys((mutant.id for mutant in mutants), Fate.CRASH), self._driver.path(focal.path)
        for mutant in mutants:
            self._sandbox.write({file: reformatted(mutant.focal)})
            ended, report = self._run("rebuilt", focal, code, support, {}, limit)
            unreported = Fate.TIMEOUT if ended.timed_out else Fate.CRASH
            fates[mutant.id] = parse_fates(report, ["mutant"]).get("mutant", unreported)
            # A test that fails where nothing changed earns no kill, whatever the others do.
            if fates[mutant.id].is_kill and mutant.focal.source == focal.source:
                break
        self._sandbox.write({file: focal.source})
        return fates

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
        run, report = self._observe(focal, code, support, {}, timeout)
        if not report.compiled:
            return Evidence(compiled=False, log=run.output)
        is_complete = report.entered and all((report.lines or {}).values()) and all((report.branches or {}).values())
        if report.may_be_jitted and not is_complete:
            plain = self._observe(focal, code, support, {"without_jit": True, "timeout": timeout}, 2 * timeout)[1]
            report = report.with_coverage_of(plain)
        log = _SUPPORT[support] + run.output
        return Evidence(True, log, run, report.tally, report.entered, report.lines, branches=report.branches)

    def _observe(
        self, focal: Focal, code: str, support: str, job: Mapping[str, object], limit: float
    ) -> tuple[Completed, Report]:
        run, content = self._run("judge", focal, code, support, job, limit)
        return run, parse_report(content, focal.function.start_line, focal.function.end_line)

    def _run(
        self, action: str, focal: Focal, code: str, support: str, more: Mapping[str, object], limit: float
    ) -> tuple[Completed, bytes]:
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
        return self._driver.run(action, layout, {**self._function(focal), **test, **self._fields, **more}, limit)

    def _layout(self, focal: Focal) -> Layout:
        layout = layout_of(focal.path, self._paths.__contains__)
        if layout.package not in self._compiled:
            # Checked by hash, since a file can be replaced within the second that a time stamp tells.
            options = ["-qq", "--invalidation-mode=checked-hash", self._driver.path(layout.package)]
            self._sandbox.build(shlex.join(["python3", "-I", "-m", "compileall", *options]))
            self._compiled.add(layout.package)
        return layout

    def _function(self, focal: Focal) -> dict[str, object]:
        node = focal.function.node
        return {"focal": self._driver.path(focal.path), "start": node.start_byte, "end": node.end_byte}

    def _stage_edits(self, focal: Focal, mutants: Sequence[Mutant]) -> str:
        """Each mutant's id, and the bytes that take the function's place."""
        node, path = focal.function.node, f"{self._sandbox.paths.stage}/edits"
        after = len(focal.source) - node.end_byte
        sources = ((mutant.id, mutant.focal.source) for mutant in mutants)
        edits = [(name, source[node.start_byte : len(source) - after].hex()) for name, source in sources]
        self._sandbox.write({path: json.dumps(edits).encode()})
        return path


def _passes(evidence: Evidence) -> bool:
    return bool(evidence.run and evidence.run.ok and evidence.tally and evidence.tally.passed)


def _listed(sandbox: Sandbox) -> frozenset[str]:
    """The files that decide a layout. They come through a file, since a long log loses its middle."""
    listing = f"{sandbox.paths.stage}/listing"
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in ("*.py", "*.so", *PROJECT_FILES, *APPLICATION_FILES))
    sandbox.build(f"find . -type f \\( {names} \\) -print0 >{shlex.quote(listing)}")
    found = (sandbox.read(listing) or b"").decode(errors="replace").split("\0")[:-1]
    return frozenset(path.removeprefix("./") for path in found)
