"""The `patch` benchmark: resolve an issue, so that the tests which the real fix turned green pass."""

from collections.abc import Mapping, Sequence

from pytest_xrepotest.benchmarks import replies
from pytest_xrepotest.benchmarks.averages import Verdicts, flaky_rate, mean, passed, rate
from pytest_xrepotest.benchmarks.base import JudgingContext, has_code
from pytest_xrepotest.benchmarks.feedback import steady_log
from pytest_xrepotest.benchmarks.patch import TEMPLATES
from pytest_xrepotest.benchmarks.patch.base import FixBenchmark, file_name
from pytest_xrepotest.benchmarks.patch.extraction import extract_diff
from pytest_xrepotest.benchmarks.patch.fix_tests import FixTests
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict, printable
from pytest_xrepotest.settings import Gates
from pytest_xrepotest.store.folders import shipped

STARTER = shipped("tasks") / "patch/fixes.toml"
_LISTS = ("fail_to_pass", "pass_to_pass")
_TESTS_NAMED = 20


class PatchBenchmark(FixBenchmark):
    written = "diff"
    ranked = ("passed_rate", "applied_rate", "fail_to_pass_rate", "pass_to_pass_rate")
    columns = (*ranked, "flaky_rate")
    note = "passed_rate counts resolved issues: all tests that the real fix turned green pass, and no other breaks."
    stages = ("replied", "applied", "turned the tests green", "broke no other test")
    agent_template = TEMPLATES / "agent.md.jinja"
    starter = STARTER
    reference = "gold_patch"
    why_no_gates = "coverage and mutation measure tests, and the benchmark patch asks for none"

    def prompt(self, task: Task, language: Language) -> Prompt:
        return Prompt(
            system=render(TEMPLATES / "system.md.jinja"), user=render(TEMPLATES / "issue.md.jinja", task=task)
        )

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        if answer.form == "code" and answer.text.strip():
            return answer.text
        if found := replies.too_long(answer) or extract_diff(answer.text):
            return found
        if answer.limit or not answer.text.strip():
            return replies.nothing_in(answer, "diff")
        return Verdict(outcome=Outcome.NO_CODE, reason="the reply holds no unified diff")

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        return FixTests(self, task, language, context).verdict(submission)

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        FixTests(self, task, language, context).baseline()
        return Verdict(outcome=Outcome.PASSED)

    def feedback(self, verdict: Verdict, gates: Gates) -> str | None:
        if (shortfall := super().feedback(verdict, gates)) is None:
            return None
        titles = {"not_fixed": "tests that it does not fix", "broken": "tests that it breaks"}
        titles["ignored_files"] = "files whose tests or configuration it may not change"
        lists = {title: _first(verdict, key) for key, title in titles.items()}
        return "\n\n".join(
            [shortfall, *("\n".join([f"--- {title} ---", *names]) for title, names in lists.items() if names)]
        )

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        """The hidden tests stay hidden: their log would show what they expect."""
        if passed(verdict):
            return None
        is_unbuilt = verdict.outcome is Outcome.COMPILE_ERROR
        log, broken = (steady_log(verdict), []) if is_unbuilt else ("", _first(verdict, "broken"))
        return Advice(text=render(TEMPLATES / "repair.md.jinja", verdict=verdict, log=log, broken=broken))

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        return passed(verdict), _applied(verdict), *(_share(verdict, key) for key in _LISTS), has_code(verdict)

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        return {
            "passed_rate": rate(tasks, passed),
            "applied_rate": rate(tasks, _applied),
            "fail_to_pass_rate": mean(tasks, lambda verdict: _share(verdict, "fail_to_pass")),
            "pass_to_pass_rate": mean(tasks, lambda verdict: _share(verdict, "pass_to_pass")),
            **({"flaky_rate": flaky_rate(tasks)} if self.settings.reruns else {}),
        }

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        counts = {key: "{}/{}".format(*verdict.details[key]) for key in _LISTS if key in verdict.details}
        return {"applied": _applied(verdict), **counts, "flaky": verdict.flaky}

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        return has_code(verdict), _applied(verdict), _share(verdict, "fail_to_pass") == 100, passed(verdict)

    def files(self, task: Task, sample: int, answer: Answer | None, verdict: Verdict) -> Mapping[str, bytes]:
        file = f"patches/{file_name(task)}{f'+{sample + 1}' if sample else ''}.diff"
        return {file: verdict.test.encode(errors="replace")} if verdict.test else {}


def _applied(verdict: Verdict) -> bool:
    return "fail_to_pass" in verdict.details


def _share(verdict: Verdict, tests: str) -> float:
    """The share of those tests that pass, in percent. A diff that never ran passes none."""
    passing, wanted = verdict.details.get(tests, (0, 1))
    return 100 * passing / wanted if wanted else 100.0


def _first(verdict: Verdict, key: str) -> list[str]:
    names = verdict.details.get(key, [])
    shown = list(map(printable, names[:_TESTS_NAMED]))
    return [*shown, "..."] if len(names) > _TESTS_NAMED else shown
