"""What a test adds to the repository's own tests: lines that they do not run, and mutants that they do not kill."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from pytest_xrepotest.benchmarks.averages import Verdicts, judged, only, rate
from pytest_xrepotest.benchmarks.base import JudgingContext
from pytest_xrepotest.benchmarks.unit import own_tests
from pytest_xrepotest.benchmarks.unit.evaluation import Evaluation
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.tracing import tracer_of
from pytest_xrepotest.errors import HarnessError, StorageError, Unrunnable
from pytest_xrepotest.models.own_tests import passing_tests
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Gain, Outcome, Task, Verdict
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.jsonl import Record

METRICS = ("gain_rate", "survivor_kill_rate")
_FAULTS_KEPT = 5


class NotMeasured(Exception):
    """What the repository's tests catch is unknown, and so is what a test adds to that."""


def own_score(settings: Judging, task: Task, language: Language, context: JudgingContext) -> Gain:
    """The gain of a test that adds nothing. A mutant meets each file of tests at most once, until one kills it."""
    verdicts: dict[str, Verdict] = {}

    def judged_as(file: str | None, code: str) -> Verdict:
        killed = set().union(*map(own_tests.kills_of, verdicts.values()))
        try:
            with context.environments.lend(language, task) as environment:
                evaluation = Evaluation(settings, task, code, language, environment, file)
                return evaluation.as_baseline(context.cache, context.scope, killed)
        except HarnessError as error:
            if error.transient or isinstance(error, StorageError):
                raise
            # The answer's own verdict stands, or asking for the gain would change the other rates.
            raise NotMeasured(f"{file or 'an example'} cannot be judged; `xrepotest validate` shows why") from error

    files, further = _own_tests(task, language, context)
    for file, code in files.items():
        verdicts[file] = verdict = judged_as(file, code)
        if not verdict.tests_passed:
            raise NotMeasured(f"{file} passes under its own tool, and here it is {verdict.outcome}")
        if verdict.mutation and verdict.mutation.note:
            raise NotMeasured(f"{file} does not pass every time")
    if verdicts and not any(each.invoked for each in verdicts.values()):
        raise NotMeasured(f"{next(iter(verdicts))} reaches {task.function_name} only when the whole suite runs")
    for place, code in further:
        if (verdict := judged_as(place, code)).outcome is Outcome.PASSED:
            verdicts[code] = verdict
    if verdicts:
        whole = own_tests.united(verdicts)
    else:
        with context.environments.lend(language, task) as environment:
            whole = Evaluation(settings, task, "", language, environment).untested(context.cache, context.scope)
    return Gain(own_coverage=whole.coverage, own_mutation=whole.mutation)


def _own_tests(
    task: Task, language: Language, context: JudgingContext
) -> tuple[dict[str, str], list[tuple[str | None, str]]]:
    """The passing tests that reach the function, by their file, and others that may catch something.

    Those are tests that skip themselves after a call, and the examples in the documentation.
    """
    if context.traces is None or (tracer := tracer_of(language)) is None:
        raise NotMeasured(f"the plugin for {language.title} cannot tell which tests reach a function")
    with context.environments.files(language, task) as files:
        if unseen := tracer.unseen(files):
            raise NotMeasured(f"{task.repository} has {unseen}, which cannot be traced")
        examples = list(tracer.examples(files, locate(language, task, files.get(task.path_in_repository))))
    try:
        context.traces.of(language, task)
    except Unrunnable as error:
        raise NotMeasured(f"the tests of {task.repository} cannot run; `xrepotest validate` shows why") from error
    skipped = (test for test in context.traces.reaching(language, task) if test.status == "skipped")
    further = [*context.traces.excerpts(language, task, skipped).items(), *((None, code) for code in examples)]
    return passing_tests(context.traces, language, task), further


def added_by(verdict: Verdict, own: Gain) -> Gain:
    """Only a test that a team could keep adds anything."""
    is_sound = verdict.outcome is Outcome.PASSED and not verdict.flaky
    covered = set(verdict.coverage.covered if is_sound and verdict.coverage else ())
    killed = own_tests.kills_of(verdict) if is_sound else set()
    new_lines = own.own_coverage and tuple(sorted(covered.difference(own.own_coverage.covered)))
    new_kills = own.own_mutation and tuple(each.id for each in own.survivors if each.id in killed)
    return own.model_copy(update={"new_lines": new_lines, "new_kills": new_kills})


def rates(tasks: Verdicts) -> dict[str, float | None]:
    """A task whose answer failed counts too, with all its survivors and no kill."""
    _, _, kills, survivors = _sums(tasks)
    return {
        "gain_rate": rate(only(tasks, is_measured), lambda verdict: bool(verdict.gain and verdict.gain.count)),
        "survivor_kill_rate": 100 * kills / survivors if survivors else None,
    }


def weights(samples: Sequence[Verdict]) -> dict[str, float]:
    return {"gain_rate": any(map(is_measured, samples)), "survivor_kill_rate": _sums([samples])[3]}


def totals(verdicts: Verdicts) -> Record:
    tasks = judged(verdicts)
    unmeasured = [samples for samples in tasks if not any(map(is_measured, samples))]
    faults = sorted({each.gain.fault for samples in unmeasured for each in samples if each.gain})
    sums = dict(zip(("new_lines", "missed_lines", "new_kills", "survivors"), _sums(tasks), strict=True))
    return {"gain": {**sums, "unmeasured_tasks": len(unmeasured), "faults": faults[:_FAULTS_KEPT]}}


def remarks(gain: Record) -> Iterator[str]:
    lines, missed, kills, survivors = (
        f"{round(gain[key], 1):g}" for key in ("new_lines", "missed_lines", "new_kills", "survivors")
    )
    yield f"gain: {lines} of the {missed} lines and {kills} of the {survivors} mutants that the own tests miss"
    if count := gain["unmeasured_tasks"]:
        yield f"gain is unknown for {count} task{'' if count == 1 else 's'}: {'; '.join(gain['faults'])}"


def measures(gain: Gain) -> dict[str, object]:
    return {
        "gain": None if gain.fault else bool(gain.count),
        "new_lines": None if gain.new_lines is None else len(gain.new_lines),
        "new_kills": None if gain.new_kills is None else len(gain.new_kills),
        "survivors": None if gain.new_kills is None else len(gain.survivors),
    }


def is_measured(verdict: Verdict) -> bool:
    return verdict.gain is not None and not verdict.gain.fault


def _sums(tasks: Verdicts) -> list[float]:
    """New lines, missed lines, new kills and survivors. A task adds the mean of its samples."""
    means = []
    for samples in filter(None, only(tasks, is_measured)):
        gains = (each.gain for each in samples if each.gain)
        rows = ((each.new_lines or (), each.missed_lines, each.new_kills or (), each.survivors) for each in gains)
        means.append([fmean(map(len, column)) for column in zip(*rows, strict=True)])
    return [math.fsum(each[at] for each in means) for at in range(4)]
