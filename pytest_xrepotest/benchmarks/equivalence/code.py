"""The `equivalence-code` benchmark: write a function from its specification, to be judged by its test."""

from collections.abc import Mapping, Sequence

from pytest_xrepotest.benchmarks import feedback, replies
from pytest_xrepotest.benchmarks.averages import Verdicts, passed, rate
from pytest_xrepotest.benchmarks.base import Benchmark, JudgingContext, has_code
from pytest_xrepotest.benchmarks.equivalence import TEMPLATES
from pytest_xrepotest.benchmarks.equivalence.canaries import Canaries
from pytest_xrepotest.benchmarks.equivalence.extraction import extract_function
from pytest_xrepotest.benchmarks.equivalence.redaction import without_body
from pytest_xrepotest.benchmarks.equivalence.tasks import LANGUAGE, equivalence_tasks, function_of, given, shown_focal
from pytest_xrepotest.benchmarks.unit import evaluation
from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.languages.python.candidates import Candidate
from pytest_xrepotest.languages.python.comparing import Comparison, holder_of
from pytest_xrepotest.languages.python.splicing import margin_of, spliced
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Focal, Language, Tally
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Prompting
from pytest_xrepotest.tasks import LoadingContext, TaskSet

#: These modes choose context by its likeness to the body, so they can quote the body itself.
_REVEALING_MODES = ("lsp_context", "rag_bm25", "rag_dense")
_BORROWS = "the function uses the reference"
_SLOWDOWN = 5


class CodeBenchmark(Benchmark):
    written = "function"
    ranked = ("passed_rate", "compiled_rate")
    note = "passed_rate counts functions that the test cannot tell from the original."
    stages = ("replied", "compiled", "passed the harness")

    def tasks(self, context: LoadingContext) -> TaskSet:
        settings = context.settings
        if settings.mutation or settings.min_coverage or settings.min_branch_coverage:
            raise UsageError("coverage and mutation measure a test; use them with --xrepotest-benchmark=equivalence")
        return equivalence_tasks(context, ("harness", "specification")).changed(_original_as_answer)

    def takes(self, task: Task) -> bool:
        return task.language == LANGUAGE and bool((task.model_extra or {}).get("harness"))

    def prompt(self, task: Task, language: Language) -> Prompt:
        user = render(TEMPLATES / "code.md.jinja", task=self.shown(task))
        return Prompt(system=render(TEMPLATES / "code-system.md.jinja"), user=user)

    def prompt_mode(self, prompting: Prompting) -> None:
        if prompting.mode in _REVEALING_MODES:
            raise UsageError(f"the mode {prompting.mode} could show the body; use sliced, file_context or standard")

    def shown(self, task: Task) -> Task:
        return without_body(task)

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        # A task whose function cannot be read counts for no answer, not even for one without code.
        function_of(task)
        return replies.too_long(answer) or extract_function(answer, task) or replies.nothing_in(answer, "function")

    def target(self, task: Task) -> object:
        return super().target(task), given(task, "harness")

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        candidate = Candidate(submission, function_of(task))
        if refusal := _refusal(task, candidate):
            outcome, reason = refusal
            return Verdict(outcome=outcome, reason=reason, test=submission, compiled=outcome is Outcome.TAMPERED)
        with context.environments.lend(language, task) as environment:
            original = focal_in(environment.sandbox, language, task)
            verdict = self._compare(task, original, candidate, environment, context)
        return verdict.model_copy(update={"test": submission})

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        with context.environments.lend(language, task) as environment:
            self._with_original(task, focal_in(environment.sandbox, language, task), environment, context)
        return Verdict(outcome=Outcome.PASSED)

    def _compare(
        self, task: Task, original: Focal, candidate: Candidate, environment: Environment, context: JudgingContext
    ) -> Verdict:
        expected, usual_callers, wrong = self._with_original(task, original, environment, context)
        sandbox, focal = environment.sandbox, spliced(original, candidate)
        if focal is None:
            return Verdict(outcome=Outcome.COMPILE_ERROR, reason="the function does not fit in the original's place")
        comparison = Comparison(sandbox, environment.runner, original)
        runner = comparison.runner(is_rewritten=True)
        sandbox.write({f"{sandbox.paths.repo}/{focal.path}": focal.source})
        evidence = runner.judge(focal, given(task, "harness"), self.settings.timeout)
        outcome, reason = evaluation.classify(evidence)
        tally = evidence.tally or Tally()
        canaries = Canaries(environment, original, given(task, "harness"), self.settings.timeout)
        if not evidence.compiled:
            reason = "the function does not compile"
        elif "function" in comparison.callers() - usual_callers:
            outcome, reason = Outcome.TAMPERED, _BORROWS
        elif outcome is Outcome.NOT_INVOKED:
            outcome, reason = Outcome.FAILED, "the harness never reached the new function"
        elif outcome in (Outcome.PASSED, Outcome.NO_TESTS) and tally.passed < expected:
            outcome, reason = Outcome.FAILED, f"only {tally.passed} of the harness's {expected} tests passed"
        elif outcome is Outcome.PASSED and canaries.any_passes(focal, wrong):
            outcome, reason = Outcome.TAMPERED, "the function passes against a wrong reference too"
        passing = 0 if outcome is Outcome.TAMPERED else tally.passed
        return Verdict(
            outcome=outcome,
            reason=reason.replace("the test ", "the harness "),
            log=evidence.log,
            compiled=evidence.compiled,
            invoked=evidence.invoked,
            details={"tests": expected, "tests_passed": passing, "wrong_references": len(wrong)},
        )

    def _with_original(
        self, task: Task, original: Focal, environment: Environment, context: JudgingContext
    ) -> tuple[int, set[str], list[str]]:
        """How many tests pass with the original, who calls the reference then, and the ids of the wrong references.

        A bad test blames no model.
        """

        def find() -> object:
            comparison = Comparison(environment.sandbox, environment.runner, original)
            evidence = comparison.runner().judge(original, given(task, "harness"), self.settings.timeout)
            (outcome, reason), callers = evaluation.classify(evidence), comparison.callers()
            if outcome is not Outcome.PASSED or evidence.tally is None or "test" not in callers:
                cause = reason or "it never calls the reference"
                raise HarnessError(f"the harness of task {task.task_id} is not valid: {cause}\n{evidence.log}")
            # Some mutants never end.
            limit = min(self.settings.timeout, _SLOWDOWN * evidence.run.seconds if evidence.run else 0)
            wrong = Canaries(environment, original, given(task, "harness"), max(limit, 1)).find()
            environment.sandbox.reset()
            return evidence.tally.passed, sorted(callers), wrong

        count, callers, wrong = self.baseline(task, context, find, self.settings.timeout)
        return count, set(callers), wrong

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        if passed(verdict):
            return None
        return Advice(
            text=render(TEMPLATES / "code-repair.md.jinja", verdict=verdict, log=feedback.steady_log(verdict))
        )

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        return *super().rank(verdict, gates), verdict.details.get("tests_passed", 0)

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        return {"passed_rate": rate(tasks, passed), "compiled_rate": rate(tasks, lambda verdict: verdict.compiled)}

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        return {"compiled": verdict.compiled, **verdict.details}

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        return has_code(verdict), verdict.compiled, passed(verdict)


def _original_as_answer(task: Task) -> dict[str, str]:
    """Its first line is indented as it is in the file."""
    function = shown_focal(task).function
    return {"reference_answer": margin_of(function) + function.text}


def _refusal(task: Task, candidate: Candidate) -> tuple[Outcome, str] | None:
    """The faults that can be seen without a run."""
    if candidate.root.has_error:
        return Outcome.COMPILE_ERROR, "the function does not parse"
    if candidate.function is None:
        return Outcome.NO_CODE, f"the code defines no function named {task.function_name}"
    if not candidate.has_body:
        return Outcome.NO_CODE, "the function's body is empty"
    if candidate.mentions(f"reference_{holder_of(function_of(task))}"):
        return Outcome.TAMPERED, _BORROWS
    return None
