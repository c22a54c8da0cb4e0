"""Runs a repository's tests with its native tool, then judges them as answers, and lists each disagreement.

python -m bench.fidelity SOURCE... [--lang go] [--tasks 15] [--files 3]

A task agrees if the tests that reach its function and pass natively are judged `passed`, and those that fail
natively are not. Tasks are a seeded sample of the crawled functions that some test reaches.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench.common import note
from pytest_xrepotest import cli
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.models.own_tests import answer_of
from pytest_xrepotest.records import Outcome, Task, Verdict
from pytest_xrepotest.run.causes import abridged
from pytest_xrepotest.run.code_digests import judging_digest
from pytest_xrepotest.run.examiner import Examiner
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.folders import user_cache

_TARGET = 0.98


class Comparison:
    def __init__(self, plan: Plan, arguments: argparse.Namespace) -> None:
        self._plan, self._arguments = plan, arguments
        settings, cache = plan.settings, cache_in(user_cache() / "fidelity")
        version = arguments.trace_name or judging_digest()
        self._traces = Traces(
            Environments(plan.provider, plan.repositories), cache, version, settings.build_timeout, note
        )
        self._examiner = Examiner(settings, plan.registry, plan.provider, plan.repositories, cache_in(None))
        self.close = self._examiner.close

    def of_repository(self, tasks: list[Task]) -> Counter[str]:
        language, arguments = self._plan.registry.language(tasks[0].language), self._arguments
        native = Counter(test.status for test in self._traces.of(language, tasks[0]).tests)
        reached = [task for task in tasks if self._reaching(task, "passed") or self._reaching(task, "failed")]
        chosen = random.Random(arguments.seed).sample(reached, min(arguments.tasks, len(reached)))
        chosen = [task for task in reached if task.function_name in arguments.function] or chosen
        with ThreadPoolExecutor(arguments.workers) as pool:
            counts = Counter(pool.map(self._compare, chosen))
        print(
            f"{language.name}/{tasks[0].repository}: natively {native['passed']} passed, {native['failed']} failed, "
            f"{native['skipped']} skipped; its tests reach {len(reached)} of {len(tasks)} functions; "
            f"{_summary(counts)}",
            flush=True,
        )
        failing = Counter(test.file for test in self._traces.of(language, tasks[0]).tests if test.status == "failed")
        for file, count in failing.most_common(10):
            print(f"  failed natively: {count} in {file}")
        return counts

    def _compare(self, task: Task) -> str:
        language = self._plan.registry.language(task.language)
        for status in ("passed", "failed"):
            files = list(self._traces.excerpts(language, task, self._reaching(task, status)).items())
            # A file that fails would hide another that wrongly passes, and one that enters another that does not.
            for file, code in files[: self._arguments.files]:
                try:
                    verdict = self._examiner.judge(task, answer_of({file: code}))
                except HarnessError as error:
                    verdict = Verdict(outcome=Outcome.HARNESS_ERROR, reason=abridged(str(error)), log=str(error))
                agrees = verdict.outcome is Outcome.PASSED if status == "passed" else not verdict.tests_passed
                if not (agrees and verdict.counts):
                    self._show(task, f"{file} {status} natively", verdict)
                    return "misjudged" if verdict.counts else "left out"
        return "agreed"

    def _reaching(self, task: Task, status: str) -> list:
        language = self._plan.registry.language(task.language)
        return [test for test in self._traces.reaching(language, task) if test.status == status]

    def _show(self, task: Task, native: str, verdict: Verdict) -> None:
        place = f"{task.file_path}:{task.function_component.start_line} {task.function_name}"
        print(f"  DISAGREES {place}: {native}, but here it is {verdict.outcome} ({verdict.reason})", flush=True)
        if self._arguments.verbose:
            print(verdict.log[-3000:], flush=True)


def _summary(counts: Counter[str]) -> str:
    return (
        f"{counts['agreed']} of {counts.total()} tasks agree, {counts['misjudged']} misjudged, "
        f"{counts['left out']} left out as harness errors"
    )


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help="as for `xrepotest crawl`")
    parser.add_argument("--lang", default="")
    parser.add_argument("--tasks", type=int, default=15, help="for each repository")
    parser.add_argument("--files", type=int, default=3, help="the most test files to judge for a task and a status")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--function", action="append", default=[], help="judge these in place of a sample")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--build-timeout", type=float, default=Settings.model_fields["build_timeout"].default)
    parser.add_argument("--install-secret", action="append", default=[])
    parser.add_argument("--trace-name", help="keep the native run under this name, whatever changes in the harness")
    parser.add_argument("--verbose", "-v", action="store_true", help="show the log of each disagreement")
    return parser.parse_args()


def main() -> int:
    arguments, total = _arguments(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "tasks.jsonl"))
        languages = [f"--lang={arguments.lang}"] if arguments.lang else []
        if status := cli.main(["crawl", *arguments.sources, *languages, "--output", file]):
            return status
        given = {"install_secret": arguments.install_secret, "build_timeout": arguments.build_timeout}
        settings = Settings(model="own-tests", tasks=file, sandbox="docker", **given)
        plan = Plan(settings, Registry(), note, asks=False)
        repositories: dict[tuple[str, str], list[Task]] = {}
        for task in plan.tasks():
            repositories.setdefault((task.language, task.repository), []).append(task)
    broken = 0
    with closing(Comparison(plan, arguments)) as comparison:
        for (language, name), tasks in repositories.items():
            try:
                total += comparison.of_repository(tasks)
            except HarnessError as error:
                print(f"{language}/{name}: {error}", flush=True)
                broken += 1
    print(_summary(total))
    return int(bool(broken or total["misjudged"] or not total or total["agreed"] < _TARGET * total.total()))


if __name__ == "__main__":
    sys.exit(main())
