"""The three stages of `xrepotest curate`."""

import argparse
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import asdict, fields
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import progress_bar, show
from pytest_xrepotest.curation.pulls import scores
from pytest_xrepotest.curation.pulls.candidates import Candidate, Opened, Opener, candidates_in
from pytest_xrepotest.curation.pulls.checks import Thresholds
from pytest_xrepotest.curation.pulls.harvest import Harvester, instance_id
from pytest_xrepotest.curation.pulls.paths import Paths
from pytest_xrepotest.curation.pulls.records import Drop, RawTask, ScoredRepo, read_all
from pytest_xrepotest.curation.pulls.stage import Stage
from pytest_xrepotest.curation.pulls.validation import Testing, Validator
from pytest_xrepotest.environments.origins import Setup, checked
from pytest_xrepotest.environments.own_tests import Command, FolderTests
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.toml import read_toml

FOLDER = Path("output")
RAW_TASKS = FOLDER / "raw_tasks.json"
_SCORED = FOLDER / "scored_repos.json"
_Item = TypeVar("_Item")


def score(parsed: argparse.Namespace) -> int:
    if parsed.candidates and not parsed.candidates.is_file():
        raise UsageError(f"--candidates: there is no file {parsed.candidates}")
    if not (given := [*parsed.repositories, *([str(parsed.candidates)] if parsed.candidates else [])]):
        raise UsageError("name a repository, or a file of them with --candidates")
    candidates, paths, thresholds = candidates_in(given, parsed.revision), _paths(), _thresholds(parsed)
    testing = None if parsed.skip_baseline else _testing(parsed)
    opened: list[tuple[Opened, ScoredRepo]] = []
    with _validator(parsed, paths, testing) as validator, _stage(parsed, given) as stage, _opener(parsed) as opener:
        with progress_bar("scoring", len(candidates), "repository") as bar:
            for candidate in candidates:
                with stage.sparing_the_rest(candidate.name):
                    repository = opener.open(candidate)
                    inputs = (repr(candidate), repository.clone.head, asdict(thresholds), parsed.all_commits)
                    work = partial(scores.scored, candidate, repository, paths, thresholds)
                    opened.append(
                        (repository, ScoredRepo.model_validate(stage.step(candidate.name, None, inputs, work)))
                    )
                bar.update()

        def with_baseline(repository: Opened, repo: ScoredRepo) -> Record | None:
            with stage.sparing_the_rest(repo.full_name):
                assert validator and testing
                inputs = (repo.model_dump(mode="json"), testing.identity)
                return stage.step(repo.full_name, None, inputs, partial(validator.with_baseline, repository, repo))
            return None

        repos = [repo for _, repo in opened]
        if validator:
            tried = _in_parallel("baselines", "repository", opened, lambda each: with_baseline(*each), parsed.workers)
            repos = list(map(ScoredRepo.model_validate, tried))
        repos = scores.selected(repos, parsed.percentile)
        for repo in sorted(repos, key=lambda repo: -repo.scores.composite):
            verdict = (repo.drop_reason or "selected").partition("\n")[0]
            show(f"{repo.scores.composite:.3f}  {repo.full_name} ({repo.primary_language}): {verdict}")
            if repo.drop_reason:
                gate = "baseline" if repo.baseline_tests_pass is False else "percentile"
                stage.drops.append(Drop(repo=repo.full_name, gate=gate, reason=repo.drop_reason))
        show(f"selected {sum(repo.selected for repo in repos)} of {len(candidates)}")
        stage.finish([repo.model_dump(mode="json") for repo in repos])
        return int(bool(stage.failures) or not any(repo.selected for repo in repos))


def harvest(parsed: argparse.Namespace) -> int:
    candidates = candidates_in(parsed.repositories, parsed.revision) if parsed.repositories else []
    if scored := parsed.scored or (None if candidates else _SCORED):
        repos = read_all(ScoredRepo, scored, "file of scored repositories")
        known = {candidate.name.lower() for candidate in candidates}
        chosen = {repo.full_name.lower(): repo for repo in repos if repo.selected}
        candidates += [Candidate.scored(repo) for name, repo in chosen.items() if name not in known]
        if not candidates:
            raise UsageError(f"none of the repositories in {scored} is selected")
    harvester = Harvester(_paths(), _thresholds(parsed), parsed.cutoff)
    tasks: list[Record] = []
    with _stage(parsed, [*parsed.repositories, scored]) as stage, _opener(parsed) as opener:
        for candidate in candidates:
            with stage.sparing_the_rest(candidate.name):
                repository, before = opener.open(candidate), len(tasks)
                pulls = list(islice(repository.pulls(), parsed.max_prs))
                with progress_bar(candidate.name, len(pulls), "pull request") as bar:
                    for pull in pulls:
                        name = instance_id(candidate.name, pull)
                        inputs = (repr(candidate), pull.fix, asdict(harvester.thresholds), str(parsed.cutoff))
                        with stage.sparing_the_rest(candidate.name, name):
                            task = stage.step(candidate.name, name, inputs, partial(harvester.task, repository, pull))
                            tasks += [task] if task else []
                        bar.update()
                hint = "; --all-commits takes direct commits too" if not pulls and candidate.history == "git" else ""
                show(f"{candidate.name}: found {len(pulls)} merged, kept {len(tasks) - before}{hint}")
        stage.finish(tasks)
        return int(bool(stage.failures) or not tasks)


def validate(parsed: argparse.Namespace) -> int:
    raw: dict[str, RawTask] = {}
    for task in read_all(RawTask, parsed.raw, "file of raw tasks"):
        if raw.setdefault(task.instance_id, task).gold_patch != task.gold_patch:
            raise UsageError(f"{parsed.raw}: two tasks have the id {task.instance_id}")
    testing = _testing(parsed)
    with _validator(parsed, _paths(), testing) as validator, _stage(parsed, [parsed.raw]) as stage:

        def validated(task: RawTask) -> Record | None:
            with stage.sparing_the_rest(task.repo_full_name, task.instance_id):
                assert validator
                inputs = (
                    task.model_dump(mode="json", exclude={"harvested_at"}),
                    testing.identity,
                    parsed.context_depth,
                )
                work = partial(validator.validated, task, parsed.context_depth)
                return stage.step(task.repo_full_name, task.instance_id, inputs, work)
            return None

        tasks = _in_parallel("validating", "task", list(raw.values()), validated, parsed.workers)
        show(f"{len(tasks)} of {len(raw)} tasks are valid")
        stage.finish(tasks)
        return int(bool(stage.failures) or not tasks)


def _in_parallel(
    what: str, unit: str, items: Sequence[_Item], work: Callable[[_Item], Record | None], workers: int
) -> list[Record]:
    pool = ThreadPoolExecutor(workers)
    with progress_bar(what, len(items), unit) as bar:
        try:
            futures = [pool.submit(work, item) for item in items]
            for future in as_completed(futures):
                future.result()
                bar.update()
            return list(filter(None, (future.result() for future in futures)))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _stage(parsed: argparse.Namespace, inputs: Sequence[str | Path | None]) -> Iterator[Stage]:
    """Enter it after `_validator`: a run that an interrupt cuts short must find the journal closed."""
    dropped = parsed.dropped or parsed.output.parent / parsed.dropped_name
    taken = {Path(each).resolve() for each in inputs if each}
    for option, path in (("--output", parsed.output), ("--dropped", dropped)):
        if path.is_dir() or path.resolve() in taken:
            raise UsageError(f"{option} would replace {path}, which is a folder, or a file that this command needs")
        taken.add(path.resolve())
    with closing(Stage(parsed.output, dropped, show)) as stage:
        try:
            yield stage
        except KeyboardInterrupt:
            show("interrupted; the same command goes on from here")
            raise


@contextmanager
def _validator(parsed: argparse.Namespace, paths: Paths, testing: Testing | None) -> Iterator[Validator | None]:
    if testing is None:
        yield None
        return
    with closing(FolderTests(providers.choose(common.settings_from(parsed), show))) as folder_tests:
        yield Validator(folder_tests, paths, testing)


def _opener(parsed: argparse.Namespace) -> closing[Opener]:
    api = parsed.github_api or os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    if not re.fullmatch(r"https?://[^/\s@]+(/\S*)?", api):
        raise UsageError("the address of GitHub's API must be like https://github.example.org/api/v3")
    token = (os.environ.get("GITHUB_TOKEN") or "").strip()
    # The client's own complaint would quote the token.
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError("GITHUB_TOKEN holds a space, a line break or another character that no token has")
    return closing(Opener(api.rstrip("/"), token, show, all_commits=parsed.all_commits))


def _testing(parsed: argparse.Namespace) -> Testing:
    if parsed.junit_file and not parsed.test_command:
        raise UsageError("--junit-file needs a --test-command that writes it")
    return Testing(
        Registry().language(parsed.language.lower()) if parsed.language else None,
        Command(parsed.test_command, parsed.junit_file) if parsed.test_command else None,
        checked(Setup, read_toml(parsed.config, "config file"), str(parsed.config)) if parsed.config else None,
        parsed.image,
        parsed.timeout,
    )


def _thresholds(parsed: argparse.Namespace) -> Thresholds:
    return Thresholds(**{each.name: getattr(parsed, each.name) for each in fields(Thresholds) if each.name in parsed})


def _paths() -> Paths:
    registry = Registry()
    return Paths([registry.language(name) for name in registry.language_names])
