"""The slow way to score mutants, which the fast paths must agree with: a fresh build and run for each."""

from contextlib import contextmanager

from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.settings import Judging


@contextmanager
def environments():
    pool = Environments(providers.choose(Judging(sandbox="docker"), print), RepositoryFolders())
    try:
        yield pool
    finally:
        pool.close()


def mutants_of_task(task):
    language = Registry([]).language(task.language)
    source = (task.repository_folder / task.path_in_repository).read_bytes()
    return mutants_of(language, locate(language, task, source))


def rebuilt_fate(pool, task, code, mutant, timeout):
    with pool.lend(Registry([]).language(task.language), task) as environment:
        sandbox = environment.sandbox
        path = f"{sandbox.paths.repo}/{mutant.focal.path}"
        sandbox.protect(path)
        sandbox.write({path: mutant.focal.source})
        outcome, _ = classify(environment.runner.judge(mutant.focal, code, timeout))
    if outcome is Outcome.COMPILE_ERROR:
        return "unviable"
    return "survived" if outcome in (Outcome.PASSED, Outcome.NOT_INVOKED, Outcome.NO_TESTS) else "killed"


def disagreements(pool, task, verdict, mutants, timeout=5):
    """(mutant id, edit, fast fate, slow fate) wherever a verdict's fast path got another result."""
    fast = {each.id: "killed" if each.fate.is_kill else "survived" for each in verdict.mutation.mutants}
    fates = (
        (each, fast.get(each.id, "unviable"), rebuilt_fate(pool, task, verdict.test, each, timeout)) for each in mutants
    )
    return [(mutant.id, mutant.edit, quick, slow) for mutant, quick, slow in fates if quick != slow]
