"""Makes a task of a command-line tool: its program, and the mutants that its reference tests kill."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pytest_xrepotest.benchmarks.base import JudgingContext
from pytest_xrepotest.benchmarks.suite import runner, scoring
from pytest_xrepotest.benchmarks.suite.building import ToolSource, only, switched_to
from pytest_xrepotest.benchmarks.suite.options import SuiteOptions
from pytest_xrepotest.benchmarks.suite.schedule import Schedule, Subject
from pytest_xrepotest.benchmarks.suite.tasks import folders
from pytest_xrepotest.benchmarks.suite.tests import some_of
from pytest_xrepotest.environments.origins import Origin
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Files, Language, Mutated
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.tasks.folders import write_folder

#: So many are tried for each mutant that is wanted, since many do not build or are not killed.
_CANDIDATES = 3


@dataclass(frozen=True)
class Recipe:
    name: str
    language: Language
    source: Repository
    #: Chooses the program, where the source builds several.
    program: str
    specification: Mapping[str, bytes]
    tests: Files
    most_mutants: int


def make_tool(
    recipe: Recipe, folder: Path, settings: Judging, context: JudgingContext, progress: Callable[[str], None]
) -> int:
    """Return how many mutants were kept."""
    branches = runner.branches_of(recipe.tests)
    with context.environments.lend(recipe.language, recipe.source) as environment:
        source = ToolSource(environment.sandbox, recipe.language, recipe.program)
        source.build([])
        found = source.mutants()
        ids = sorted(mutant.id for _, mutants in found for mutant in mutants)
        drawn = only(found, set(ids[: _CANDIDATES * recipe.most_mutants]))
        functions = source.buildable(only(drawn, _viable(environment, drawn, progress)))
        program, candidates = source.build(functions), folders.described(functions)
        implementation = source.implementation()
    progress(
        f"{len(ids)} mutants found, {sum(len(each) for _, each in drawn)} drawn, and {len(candidates)} of those build"
    )

    def run_on(suite_runner: runner.SuiteRunner, subject: Subject) -> runner.Run:
        return suite_runner.run(program if isinstance(subject, int) else switched_to(program, subject), len(program))

    at_workspace = replace(recipe.source, origin=Origin(at_workspace=True))
    open_runner = partial(runner.open_runner, context, at_workspace, branches, settings.timeout)
    options = settings.options(SuiteOptions)
    schedule = Schedule(open_runner, run_on, context.cache, context.scope)
    trials, runs = schedule.runs(options.trials, [each.id for each in candidates], options.mutant_workers)
    validity = scoring.validity_of(trials)
    if not validity.valid:
        cause = f": {trials[0].error[1]}" if trials[0].error else ""
        raise HarnessError(f"no reference test passes on the tool{cause}\n{trials[0].log}".strip())
    if invalid := sorted(validity.tests - validity.valid):
        progress(f"warning: {len(invalid)} reference tests do not always pass, and will not count: {some_of(invalid)}")
    killed = {mutant: tests for mutant, run in runs.items() if (tests := scoring.killers(run, validity))}
    progress(f"{len(validity.valid)} reference tests kill {len(killed)} of them")
    if not killed:
        raise HarnessError("the reference tests kill no mutant, so no task was made")
    kept = set(subtlest_first(killed)[: recipe.most_mutants])
    mutants = tuple(each for each in candidates if each.id in kept)
    tool = folders.Tool(
        name=recipe.name, language=recipe.language.name, mutants=mutants, tests=tuple(sorted(validity.valid))
    )
    if implementation is None:
        progress("warning: the source with its dependencies is too large to keep as suite-code's reference answer")
    write_folder(folder, folders.tool_files(tool, recipe.specification, program, recipe.tests, implementation))
    return len(mutants)


def subtlest_first(killed: Mapping[str, frozenset[str]]) -> list[str]:
    """Mutants that few tests notice come first. One that fails the same tests as an earlier one comes last."""
    seen: Counter[frozenset[str]] = Counter()
    ranks = {}
    for mutant in sorted(killed):
        seen[killed[mutant]] += 1
        ranks[mutant] = seen[killed[mutant]], len(killed[mutant])
    return sorted(ranks, key=ranks.__getitem__)


def _viable(environment: Environment, functions: Mutated, progress: Callable[[str], None]) -> set[str]:
    """The ids of the mutants that compile. A file that is not built, such as one for another system, has none."""
    viable, unbuilt = set(), set()
    for focal, mutants in functions:
        environment.sandbox.reset()
        try:
            viable |= set() if focal.path in unbuilt else environment.runner.viable(focal, mutants)
        except HarnessError as error:
            if error.transient:
                raise
            unbuilt.add(focal.path)
            progress(f"warning: {focal.path} is left out: {str(error)[:1000]}")
    return viable
