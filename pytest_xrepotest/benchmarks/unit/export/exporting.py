"""Exports the tests of one repository in one language: chooses them, drops the unsafe ones, and proves the rest."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from pytest_xrepotest.benchmarks.unit.evaluation import Evaluation
from pytest_xrepotest.benchmarks.unit.export.candidates import Candidate, chosen
from pytest_xrepotest.benchmarks.unit.export.formatting import Formatting
from pytest_xrepotest.benchmarks.unit.export.patch import Change
from pytest_xrepotest.benchmarks.unit.export.project import Added, ProjectSuite, Trees
from pytest_xrepotest.benchmarks.unit.export.proof import Fault, Proof, orders
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.protocols import Order
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.sandbox.progress import heartbeat
from pytest_xrepotest.store.cache import NoCache
from pytest_xrepotest.tasks.selection import Selection

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Wishes:
    only_gains: bool
    #: None for no proof.
    shuffles: int | None


@dataclass
class Exported:
    #: With the file that holds each.
    kept: dict[Candidate, str] = field(default_factory=dict)
    dropped: dict[Candidate, Fault] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Export:
    def __init__(self, selection: Selection, candidates: Sequence[Candidate], wishes: Wishes) -> None:
        """The candidates come best first."""
        self._selection, self._candidates, self._wishes = selection, candidates, wishes
        self._task = candidates[0].task
        self._language = selection.registry.language(self._task.language)
        self._result = Exported(dropped={each: Fault("is flaky") for each in candidates if each.verdict.flaky})
        self._steady: set[Candidate] = set()

    def run(self) -> Exported:
        with ExitStack() as opened:
            files = opened.enter_context(self._selection.files(self._task))
            if self._wishes.shuffles is None:
                trees = Trees(self._language, files, lambda path, content: content)
                self._keep(trees, list(map(Added, self._chosen(self._candidates))))
                return self._result
            if self._language.exporter is None:
                raise UsageError(f"the {self._language.title} plugin cannot run a project's suite; add --no-proof")
            pool = opened.enter_context(closing(self._selection.resources.environments()))
            repository = Repository.of(self._task, self._selection.repositories)
            formatting = opened.enter_context(closing(Formatting(pool, self._language, repository, files)))
            trees = Trees(self._language, files, formatting.formatted)
            projects: dict[str, list[Candidate]] = {}
            for each in self._candidates:
                projects.setdefault(next(iter(trees.ways(each))).folder, []).append(each)
            for folder, candidates in projects.items():
                suite = ProjectSuite(pool, self._task, trees, folder, self._selection.settings.build_timeout)
                with closing(suite), heartbeat(f"running the suite of {self._task.repository}"):
                    self._keep(trees, self._proved(pool, suite, trees, candidates))
            self._note_formats(formatting)
        return self._result

    def _proved(
        self, pool: Environments, suite: ProjectSuite, trees: Trees, candidates: Sequence[Candidate]
    ) -> list[Added]:
        """Another test of the same function takes the place of one that is dropped."""
        name, dropped = self._task.repository, self._result.dropped
        proof: Proof[Added] | None = None
        ways: dict[Candidate, int] = {}
        first_faults: dict[Candidate, Fault] = {}
        while tests := [Added(each, ways.get(each, 0)) for each in self._steadily_chosen(pool, candidates)]:
            proof = proof or self._begin(suite)
            self._selection.resources.progress(f"running the suite of {name} with {len(tests)} more tests")
            if not (faults := proof.faults(tests)):
                self._note_proof(proof)
                break
            for test, fault in faults.items():
                first_faults.setdefault(test.candidate, fault)
                later = range(test.way + 1, len(list(trees.ways(test.candidate)))) if fault.order == Order() else ()
                working = (way for way in later if not proof.faults([Added(test.candidate, way)], [Order()]))
                if (way := next(working, None)) is None:
                    dropped[test.candidate] = first_faults[test.candidate]
                else:
                    ways[test.candidate] = way
        return tests

    def _begin(self, suite: ProjectSuite) -> Proof[Added]:
        name, exporter = self._task.repository, self._language.exporter
        assert exporter
        self._selection.resources.progress(f"running the suite of {name} as it is")
        wanted = orders(self._wishes.shuffles or 0, reverses=exporter.reverses)
        proof = Proof(suite, wanted, moves_own_tests=exporter.moves_own_tests)
        if proof.before.timed_out:
            raise XRepoTestError(f"the suite of {name} runs over --xrepotest-build-timeout even without a new test")
        return proof

    def _chosen(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        left = (each for each in candidates if each not in self._result.dropped)
        return sorted(chosen(left, only_gains=self._wishes.only_gains), key=lambda each: each.function)

    def _steadily_chosen(self, pool: Environments, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A test runs much faster alone than in the suite, so that is where most of its repeats are."""
        settings = self._selection.settings.judging.model_copy(update={"mutation": False})
        while settings.reruns and (untried := [each for each in self._chosen(candidates) if each not in self._steady]):
            for each in untried:
                with pool.lend(self._language, each.task) as environment:
                    evaluation = Evaluation(settings, each.task, each.verdict.test, self._language, environment)
                    verdict = evaluation.verdict(NoCache(), "")
                if verdict.flaky:
                    self._result.dropped[each] = Fault(
                        f"is flaky: it does not pass {settings.reruns + 1} times in a row"
                    )
                elif verdict.outcome is not Outcome.PASSED:
                    reason = f"is flaky, or the code has changed: it passed in the run, and now {verdict.reason}"
                    self._result.dropped[each] = Fault(reason, log=verdict.log)
                else:
                    self._steady.add(each)
        return self._chosen(candidates)

    def _keep(self, trees: Trees, tests: Sequence[Added]) -> None:
        tree, result = trees.of(tests), self._result
        result.kept |= {test.candidate: next(iter(addition.files)) for test, addition in tree.additions.items()}
        result.changes += (
            Change(self._task.repository, path, trees.files.get(path), new) for path, new in tree.files.items()
        )
        result.notes += sorted({each.note for each in tree.additions.values()} - {""})

    def _note_proof(self, proof: Proof[Added]) -> None:
        before, after = proof.before.passing_count, proof.after.passing_count
        shuffles = sum(order.seed is not None for order in proof.orders)
        others = ["reversed"] * any(order.is_reversed for order in proof.orders) + [f"in {shuffles} shuffled orders"]
        notes = [
            f"The suite of {self._task.repository} has {before} passing tests without the patch and {after} with it. "
            f"It was also run {' and '.join(others)}."
        ]
        if proof.unsteady:
            notes.append(
                f"These fail in some order even without the patch, so say nothing there: {_some(proof.unsteady)}."
            )
        elif proof.before.status and before:
            notes.append("It ends in an error even without the patch, so a part of it may not have run.")
        if proof.unexplained:
            notes.append(f"These failed once with the patch, and not when tried again: {_some(proof.unexplained)}.")
        self._result.notes += notes

    def _note_formats(self, formatting: Formatting) -> None:
        paths = [each.path for each in self._result.changes]
        faults = {path: formatting.faults[path] for path in paths if path in formatting.faults}
        if names := {formatting.formatters[path] for path in paths if path in formatting.formatters.keys() - faults}:
            self._result.notes.append(f"The tests were formatted with {_some(names)}.")
        for fault in sorted(set(faults.values())):
            files = _some({path for path in faults if faults[path] == fault})
            self._result.notes.append(f"Not formatted: {files} ({fault}).")


def _some(names: set[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + more
