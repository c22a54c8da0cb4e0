"""The `suite-code` benchmark: write a tool from its specification, to be judged by its reference tests."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pytest_xrepotest.benchmarks.averages import Verdicts, mean, passed, rate
from pytest_xrepotest.benchmarks.base import JudgingContext, has_code
from pytest_xrepotest.benchmarks.suite import TEMPLATES, base, formats, runner, scoring
from pytest_xrepotest.benchmarks.suite.runner import Run
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.benchmarks.suite.tests import some_of
from pytest_xrepotest.errors import BadArchive, HarnessError, UsageError
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import Outcome, Task, Verdict
from pytest_xrepotest.sandbox.limits import MIB, READ_BYTES
from pytest_xrepotest.settings import Gates
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.trees import Executable, is_file, without
from pytest_xrepotest.tasks import LoadingContext, TaskSet


class _Expected(NamedTuple):
    #: The reference tests that count.
    tests: list[str]
    #: How many more are listed that the real tool does not pass here either.
    left_out: int
    #: The branches that can run under the guard.
    guarded: list[str]


class ToolBenchmark(base.SpecificationBenchmark):
    written = "tool"
    ranked = ("reference_pass_rate", "passed_rate", "compiled_rate")
    note = "reference_pass_rate is the mean share of a tool's reference tests that pass."
    stages = ("replied", "compiled", "passed a test", "passed every test")
    archive, script, reference = "submission.tar.gz", "compile.sh", records.IMPLEMENTATION
    template = TEMPLATES / "tool.md.jinja"
    result_files = staticmethod(formats.tool_files)

    def tasks(self, context: LoadingContext) -> TaskSet:
        if context.settings.mutation:
            raise UsageError("mutants measure a suite; use them with --xrepotest-benchmark=suite")
        return super().tasks(context)

    def toolchains(self, task: Task) -> Sequence[str]:
        return task.language, Other.name

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        super().control(task, language, context)
        self._expected(task, base.reference_branches(task, context), context)
        return Verdict(outcome=Outcome.PASSED)

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        return passed(verdict), _pass_rate(verdict), verdict.compiled, has_code(verdict)

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        return {
            "reference_pass_rate": mean(tasks, _pass_rate),
            "compiled_rate": rate(tasks, lambda verdict: verdict.compiled),
            "passed_rate": rate(tasks, passed),
        }

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        counts = {name: verdict.details.get(name) for name in ("tests", "tests_passed", "tests_left_out")}
        return {"compiled": verdict.compiled, "reference_pass_rate": round(_pass_rate(verdict), 2), **counts}

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        return has_code(verdict), verdict.compiled, _pass_rate(verdict) > 0, passed(verdict)

    def _judge(self, task: Task, files: Files, context: JudgingContext) -> Verdict:
        forbidden = set(base.key_of(task, context).forbidden)
        own = {path: each for path, each in files.items() if hashlib.sha256(each).hexdigest() not in forbidden}
        if self.script not in own or not is_file(own[self.script]):
            raise BadArchive(f"it has no file {self.script}")
        own[self.script] = Executable(own[self.script])
        program = self._compile(task, without(own, "executable"), context)
        if isinstance(program, Verdict):
            return program
        branches = base.reference_branches(task, context)
        expected, left_out, guarded = self._expected(task, branches, context)
        with runner.open_runner(context, task, branches, self.settings.timeout, guarded) as suite_runner:
            run = suite_runner.run(program)
        reported = {} if run.forged else run.statuses
        statuses = {test: scoring.status_in(reported, test) or "not_run" for test in expected}
        failed = [test for test, status in statuses.items() if status != "passed"]
        outcome, reason = Outcome.PASSED, ""
        if run.forged:
            outcome, reason = Outcome.TAMPERED, "the report passes reference tests that did not pass"
        elif failed:
            is_late = any(code == runner.TIMED_OUT for code, _ in run.errors.values())
            outcome, cause = (
                Outcome.TIMEOUT if is_late else Outcome.FAILED,
                run.error[1] if run.error else some_of(failed),
            )
            reason = f"{len(failed)} of {len(expected)} reference tests do not pass: {cause}"
        details = {
            "tests": len(expected),
            "tests_passed": len(expected) - len(failed),
            "tests_left_out": left_out,
            "executable_hash": hashlib.sha256(program).hexdigest(),
            "guarded": len(guarded) == len(branches),
            "has_branches": "" not in branches,
            "matrix": formats.matrix_of([Run(statuses=statuses, errors=run.errors)], {}),
        }
        return Verdict(outcome=outcome, reason=reason, log=run.log, compiled=True, invoked=run.invoked, details=details)

    def _compile(self, task: Task, files: Files, context: JudgingContext) -> bytes | Verdict:
        """Build the tool as the untrusted user, in a container that the tests never see."""
        limit, setup = self.settings.build_timeout, base.setup_for(context.language_for(task.language))
        with runner.empty_workspace(context, task, task.language) as sandbox:
            paths = sandbox.paths
            sandbox.write({f"{paths.stage}/tool.tar": pack_files(files)})
            done = sandbox.run(
                f"{setup}\nsh {paths.tools}/compile.sh {paths.stage}/tool.tar {paths.out}", timeout=limit
            )
            program = sandbox.read(f"{paths.out}/executable") if done.ok else None
        if program:
            return program
        if done.timed_out:
            cause = f"ran for over {limit:g} s"
        else:
            lack = f"left no ./executable of up to {READ_BYTES // MIB} MiB"
            cause = f"failed with status {done.status}" if done.status else lack
        return Verdict(outcome=Outcome.COMPILE_ERROR, reason=f"{self.script} {cause}", log=done.output)

    def _expected(self, task: Task, branches: runner.Branches, context: JudgingContext) -> _Expected:
        find = partial(self._on_the_tool, task, branches, context)
        valid, guarded = self.baseline(task, context, find, self.settings.timeout, self._options.trials)
        key = base.key_of(task, context)
        listed = scoring.unskipped(list(dict.fromkeys(valid if key.expected is None else key.expected)), key.skipped)
        passing = set(valid)
        if not (counted := [test for test in listed if test in passing]):
            raise HarnessError(f"every reference test of {task.task_id} is on a skip list or fails on the tool")
        return _Expected(counted, len(listed) - len(counted), guarded)

    def _on_the_tool(self, task: Task, branches: runner.Branches, context: JudgingContext) -> object:
        """The tests that pass in every trial, and the branches where the guard changes nothing about that.

        A branch without a report loses only its own tests.
        """
        tool = context.repositories.attachment(task, records.EXECUTABLE)
        with runner.open_runner(context, task, branches, self.settings.timeout) as suite_runner:
            trials = [suite_runner.run(tool) for _ in range(self._options.trials)]
        known = {*(base.key_of(task, context).expected or ()), *(test for each in trials for test in each.statuses)}
        valid = [test for test in known if all(scoring.status_in(each.statuses, test) == "passed" for each in trials)]
        if not valid:
            raise HarnessError(f"no reference test of {task.task_id} passes on the tool\n{trials[0].log}")
        with runner.open_runner(context, task, branches, self.settings.timeout, branches) as suite_runner:
            run = suite_runner.run(tool)
        lost = (test for test in valid if scoring.status_in(run.statuses, test) != "passed")
        disturbed = {*run.forged, *("" if "" in branches else test.partition("/")[0] for test in lost)}
        return sorted(valid), [name for name in branches if name not in disturbed]

    def _reference(self, task: Task, context: JudgingContext) -> Files:
        """The published source code calls its script `build.sh`."""
        files = base.attached_bundle(task, records.IMPLEMENTATION, context)
        return {**files, self.script: files["build.sh"]} if "build.sh" in files and self.script not in files else files


def _pass_rate(verdict: Verdict) -> float:
    return 100 * int(verdict.details.get("tests_passed", 0)) / int(verdict.details.get("tests", 1))
