"""Runs an answer under the driver, which gives syntax, result, invocation and coverage in one process."""

import copy
import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.fates import run_in_turns
from pytest_xrepotest.languages.python.layout import Layout, layout_of
from pytest_xrepotest.languages.python.reports import parse_report
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate

_ANSWER = "test_xrepotest_answer.py"
_CONTROL = "import importlib\n\ndef test_imports():\n    assert importlib.import_module({module!r})\n"
_CONTROL_SECONDS = 120
_SHOWN_CHARACTERS = 1500
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "COLUMNS": "120",
    # The same order of sets in every run, and for every mutant.
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    # The only core that has contexts and branches in every version.
    "COVERAGE_CORE": "ctrace",
}


class PytestRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = sandbox.paths
        self._layouts: dict[str, Layout] = {}
        self._compiled: set[str] = set()
        self._known_to_load: set[str] = set()
        self._fields: Mapping[str, object] = {}
        self._files: Mapping[str, bytes] = {}
        self._control = ""
        prepared = sandbox.build(self._driver("prepare", {}))
        if not prepared.ok:
            raise HarnessError(f"Python needs pytest and coverage.py: {prepared.output[-_SHOWN_CHARACTERS:].strip()}")
        self._siblings: list[str] = json.loads(prepared.output.splitlines()[-1])

    def extended(self, focal: Focal, fields: Mapping[str, object], files: Mapping[str, bytes], control: str) -> Runner:
        """A twin for one function, whose jobs have more fields and files, and another control test."""
        module = self._layout(focal).module
        twin = copy.copy(self)
        twin._fields, twin._files, twin._control = {**fields, "module": module}, files, control
        twin._known_to_load = set()
        return twin

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        evidence = self._judge(focal, code, timeout)
        run = evidence.run
        if run and not (run.ok or run.timed_out or run.tampered or evidence.invoked or focal.is_mutant):
            self._demand_loading(focal)
        return evidence

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self._judge(focal, self._control or _CONTROL.format(module=self._layout(focal).module), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        built = self._sandbox.build(self._driver("viable", self._job(focal, edits=self._stage_edits(focal, mutants))))
        if not built.ok:
            raise HarnessError(f"cannot compile the mutants of {focal.path}: {built.output[-_SHOWN_CHARACTERS:]}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        def run(waiting: Sequence[Mutant]) -> tuple[Completed, bytes]:
            job = self._job(focal, edits=self._stage_edits(focal, waiting), timeout=timeout)
            return self._run("mutate", focal, code, job, timeout * (len(waiting) + 2))

        return run_in_turns(mutants, run)

    def _judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        run, content = self._run("judge", focal, code, self._job(focal), timeout)
        report = parse_report(content, focal.function.start_line, focal.function.end_line)
        if not report.compiled:
            return Evidence(compiled=False, log=run.output)
        return Evidence(True, run.output, run, report.tally, report.entered, report.lines, branches=report.branches)

    def _run(
        self, action: str, focal: Focal, code: str, job: dict[str, object], limit: float
    ) -> tuple[Completed, bytes]:
        self._sandbox.write({**self._files, str(job["answer"]): code.encode()})
        root = self._path(self._layout(focal).root)
        run = self._sandbox.run(self._driver(action, job), timeout=limit, cwd=root, env=_ENVIRONMENT)
        return run, self._sandbox.read(str(job["report"])) or b""

    def _demand_loading(self, focal: Focal) -> None:
        if focal.path not in self._known_to_load:
            evidence = self.control(focal, _CONTROL_SECONDS)
            if not (evidence.tally and evidence.tally.passed):
                log = evidence.log[-_SHOWN_CHARACTERS:]
                raise HarnessError(f"{focal.path} cannot be imported even without a test: {log}")
            self._known_to_load.add(focal.path)

    def _layout(self, focal: Focal) -> Layout:
        if focal.path not in self._layouts:
            layout = layout_of(focal.path, lambda path: self._sandbox.read(self._path(path)) is not None)
            if layout.package not in self._compiled:
                # Checked by hash, since a file can be replaced within the second that a time stamp tells.
                options = ["-qq", "--invalidation-mode=checked-hash", self._path(layout.package)]
                self._sandbox.build(shlex.join(["python3", "-I", "-m", "compileall", *options]))
                self._compiled.add(layout.package)
            self._layouts[focal.path] = layout
        return self._layouts[focal.path]

    def _job(self, focal: Focal, **more: object) -> dict[str, object]:
        layout, node = self._layout(focal), focal.function.node
        return {
            "focal": self._path(focal.path),
            "start": node.start_byte,
            "end": node.end_byte,
            "answer": f"{self._path(layout.root)}/{_ANSWER}",
            "report": f"{self._paths.out}/report",
            "import_folders": [*map(self._path, layout.import_folders)],
            "siblings": self._siblings,
            **self._fields,
            **more,
        }

    def _stage_edits(self, focal: Focal, mutants: Sequence[Mutant]) -> str:
        """Each mutant's id, and the bytes that take the function's place."""
        node, path = focal.function.node, f"{self._paths.stage}/edits"
        after = len(focal.source) - node.end_byte
        sources = ((mutant.id, mutant.focal.source) for mutant in mutants)
        edits = [(name, source[node.start_byte : len(source) - after].hex()) for name, source in sources]
        self._sandbox.write({path: json.dumps(edits).encode()})
        return path

    def _driver(self, action: str, job: dict[str, object]) -> str:
        described = json.dumps({"repository": self._paths.repo, **job})
        return shlex.join(["exec", "python3", f"{self._paths.tools}/drive.py", action, described])

    def _path(self, path: str) -> str:
        return str(PurePosixPath(self._paths.repo, path))
