"""Runs a repository's tests with its native tool, then judges them as answers, and lists each disagreement.

python -m bench.fidelity SOURCE... [--lang go] [--tasks 15] [--files 3]

The truth is a plain run in an ordinary container (`bench/native`). Our tracer only says which tests reach which
function. A task agrees if the tests that reach its function and pass in the plain run are judged `passed`, and those
that fail there are not. Tasks are a seeded sample of the crawled functions that some test reaches.
"""

import argparse
import inspect
import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path

from bench.common import note
from bench.native.checkout import Checkout, container_with, layer_of
from pytest_xrepotest import cli
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.tracing import OwnTest, Traces
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.faults import abridged
from pytest_xrepotest.models.own_tests import answer_of
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Outcome, Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.code_digests import judging_digest
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import user_cache
from pytest_xrepotest.tasks.selection import Selection

_TARGET = 0.98
_WORST_LAST = ("skipped", "passed", "failed")
_SHOWN = 15
#: By a test's file and name.
_Statuses = dict[tuple[str, str], str]


class Comparison:
    def __init__(self, selection: Selection, arguments: argparse.Namespace) -> None:
        self._selection, self._arguments = selection, arguments
        settings, self._cache = selection.settings, cache_in(user_cache() / "fidelity")
        self._version = arguments.trace_name or judging_digest()
        self._environments = Environments(selection.provider, selection.repositories)
        self._traces = Traces(self._environments, self._cache, self._version, settings.build_timeout, note)
        self._judge = Judge(settings, selection.benchmark, selection.resources)
        self._plain: _Statuses = {}
        self.close = self._judge.close

    def of_repository(self, tasks: list[Task]) -> Counter[str]:
        language, arguments = self._selection.registry.language(tasks[0].language), self._arguments
        traced = self._traces.of(language, tasks[0]).tests
        self._plain = _worst(self._run_plainly(language, tasks[0], traced))
        differing = _list_differences(self._plain, _worst(traced))
        reached = [task for task in tasks if self._reaching(task, "passed") or self._reaching(task, "failed")]
        chosen = random.Random(arguments.seed).sample(reached, min(arguments.tasks, len(reached)))
        chosen = [task for task in reached if task.function_name in arguments.function] or chosen
        with ThreadPoolExecutor(arguments.workers) as pool:
            counts = Counter(pool.map(self._compare, chosen))
        plain = Counter(self._plain.values())
        print(
            f"{language.name}/{tasks[0].repository}: in the plain run {plain['passed']} passed, {plain['failed']} "
            f"failed, {plain['skipped']} skipped; {differing} differ in the traced run; its tests reach "
            f"{len(reached)} of {len(tasks)} functions; {_summary(counts)}",
            flush=True,
        )
        return counts

    def _run_plainly(self, language: Language, task: Task, traced: list[OwnTest]) -> list[OwnTest]:
        native, environments = import_module(f"bench.native.{language.name}"), self._environments
        key = digest(self._version, environments.identity(language, task), inspect.getsource(native))
        if kept := self._cache.get("plain", key):
            return [OwnTest(*each) for each in json.loads(kept)]
        image, root = layer_of(environments, language, task)
        note(f"running the tests of {task.repository} in an ordinary container")
        with (
            environments.files(language, task) as files,
            container_with(image, task.repository_folder, root, self._arguments.build_timeout) as container,
        ):
            results = list(native.results(Checkout(container, root, files, self._arguments.verbose), traced))
        if not any(test.status == "passed" for test in results):
            raise HarnessError("no test passed in the plain run; --verbose shows its output")
        self._cache.put("plain", key, json.dumps(results))
        return results

    def _compare(self, task: Task) -> str:
        language = self._selection.registry.language(task.language)
        for status in ("passed", "failed"):
            files = list(self._traces.excerpts(language, task, self._reaching(task, status)).items())
            # A file that fails would hide another that wrongly passes, and one that enters another that does not.
            for file, code in files[: self._arguments.files]:
                try:
                    verdict = self._judge.judge(task, answer_of({file: code}))
                except HarnessError as error:
                    verdict = Verdict(outcome=Outcome.HARNESS_ERROR, reason=abridged(str(error)), log=str(error))
                agrees = verdict.outcome is Outcome.PASSED if status == "passed" else not verdict.tests_passed
                if not (agrees and verdict.counts):
                    self._show(task, f"{file} {status} natively", verdict)
                    return "misjudged" if verdict.counts else "left out"
        return "agreed"

    def _reaching(self, task: Task, status: str) -> list[OwnTest]:
        language = self._selection.registry.language(task.language)
        tests = self._traces.reaching(language, task)
        return [test for test in tests if self._plain.get((test.file, test.name)) == status]

    def _show(self, task: Task, native: str, verdict: Verdict) -> None:
        place = f"{task.file_path}:{task.function_component.start_line} {task.function_name}"
        print(f"  DISAGREES {place}: {native}, but here it is {verdict.outcome} ({verdict.reason})", flush=True)
        if self._arguments.verbose:
            print(verdict.log[-3000:], flush=True)


def _worst(tests: Iterable[OwnTest]) -> _Statuses:
    return {(each.file, each.name): each.status for each in sorted(tests, key=lambda t: _WORST_LAST.index(t.status))}


def _list_differences(plain: _Statuses, traced: _Statuses) -> int:
    """Also lists what fails in both. Return how many tests ran in both and ended differently."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for test in sorted(plain.keys() | traced.keys()):
        pair = plain.get(test, "absent"), traced.get(test, "absent")
        if pair[0] != pair[1] or "failed" in pair:
            kinds.setdefault(pair, []).append(" ".join(test))
    for (one, other), tests in kinds.items():
        print(f"  {len(tests)} {one} in the plain run and {other} in the traced run:", *tests[:_SHOWN], sep="\n    ")
    return sum(len(tests) for pair, tests in kinds.items() if pair[0] != pair[1] and "absent" not in pair)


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
    parser.add_argument("--trace-name", help="keep both runs under this name, whatever changes in the harness")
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
        selection = Selection(settings, Registry(), note)
        repositories: dict[tuple[str, str], list[Task]] = {}
        for task in selection.tasks():
            repositories.setdefault((task.language, task.repository), []).append(task)
    broken = 0
    with closing(Comparison(selection, arguments)) as comparison:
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
