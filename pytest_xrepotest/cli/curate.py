"""`xrepotest curate`: make tasks of pull requests."""

import argparse
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import asdict, fields
from functools import partial
from itertools import islice
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, count, positive, progress_bar, show
from pytest_xrepotest.curation.pulls import scores
from pytest_xrepotest.curation.pulls.candidates import Candidate, Opened, candidates_in, open_candidate
from pytest_xrepotest.curation.pulls.checks import Thresholds
from pytest_xrepotest.curation.pulls.harvest import DEFAULT_CUTOFF, instance_id, raw_task
from pytest_xrepotest.curation.pulls.paths import Paths
from pytest_xrepotest.curation.pulls.records import Drop, RawTask, ScoredRepo, read_all
from pytest_xrepotest.curation.pulls.stage import Stage
from pytest_xrepotest.curation.pulls.validation import Validator
from pytest_xrepotest.environments.origins import Setup, checked
from pytest_xrepotest.environments.own_tests import DEFAULT_SECONDS, Command, FolderTests
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.parallel import in_parallel
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.toml import read_toml

_FOLDER = Path("output")
_RAW_TASKS = _FOLDER / "raw_tasks.json"
_SCORED = _FOLDER / "scored_repos.json"
_REPOSITORY = "OWNER/NAME on GitHub, a git URL[@REVISION], a clone's folder, or a file that lists them"
_THRESHOLDS = {
    "min_files": "changed files",
    "min_modules": "changed top-level folders and files",
    "min_layers": "of api, core, test and config",
    "min_description": "characters",
    "max_leaked_names": "names that the fix brings in and the description gives away",
    "min_name_length": "a shorter name is no leak",
}


def declare(parser: argparse.ArgumentParser) -> None:
    stages = parser.add_subparsers(title="stages", metavar="STAGE", required=True)

    score = _add_stage(stages, _score, "rank repositories, and select the healthy best", "scored_repos", "repos")
    _add_repositories(score)
    score.add_argument("--candidates", type=Path, metavar="FILE", help="one repository a line")
    score.add_argument("--percentile", type=_percentile, default=70, metavar="N", help="the least kept (default: 70)")
    score.add_argument("--skip-baseline", action="store_true", help="do not run the repositories' tests")
    _add_thresholds(score, "min_files", "min_modules")
    _add_testing(score)

    harvest = _add_stage(stages, _harvest, "take merged pull requests through the checks", "raw_tasks", "prs")
    _add_repositories(harvest)
    harvest.add_argument("--scored", type=Path, metavar="FILE", help="default without a REPOSITORY: what score wrote")
    harvest.add_argument(
        "--max-prs", type=positive, default=200, metavar="N", help="for each repository (default: 200)"
    )
    described = f"a task from this day on is marked post_cutoff (default: {DEFAULT_CUTOFF})"
    harvest.add_argument("--cutoff", type=common.day, default=DEFAULT_CUTOFF, metavar="DATE", help=described)
    described = "what must tie it to a purpose: an issue, that or a word such as `fix` (the default), or nothing"
    harvest.add_argument("--linkage", choices=("issue", "keyword", "none"), default="keyword", help=described)
    _add_thresholds(harvest, *_THRESHOLDS)

    validate = _add_stage(stages, _validate, "keep the tasks whose fix turns a test green", "tasks", "tasks")
    described = "default: what harvest wrote"
    validate.add_argument("raw", metavar="RAW", type=Path, nargs="?", default=_RAW_TASKS, help=described)
    described = "how many steps from the edited files `required_files` goes (default: 2)"
    validate.add_argument("--context-depth", type=count, default=2, metavar="N", help=described)
    _add_testing(validate)


def _add_stage(
    stages: Commands, work: Callable[[argparse.Namespace], int], purpose: str, output: str, dropped: str
) -> argparse.ArgumentParser:
    parser = stages.add_parser(work.__name__.lstrip("_"), help=purpose, description=purpose)
    default, dropped_name = _FOLDER / f"{output}.json", f"dropped_{dropped}.json"
    parser.add_argument("--output", "-o", type=Path, default=default, metavar="FILE", help=f"default: {default}")
    parser.add_argument("--dropped", type=Path, metavar="FILE", help=f"default: {dropped_name} beside the output")
    parser.set_defaults(command=work, dropped_name=dropped_name)
    return parser


def _add_repositories(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("repositories", metavar="REPOSITORY", nargs="*", help=_REPOSITORY)
    parser.add_argument("--revision", help="the branch to read, in a clone or at a URL")
    parser.add_argument("--all-commits", action="store_true", help="there, count direct commits as pull requests")
    parser.add_argument("--github-api", metavar="URL", help="default: GITHUB_API_URL, or else GitHub's own")


def _add_thresholds(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        default = getattr(Thresholds, name)
        described = f"{_THRESHOLDS[name]} (default: {default})"
        parser.add_argument(f"--{name.replace('_', '-')}", type=count, default=default, metavar="N", help=described)


def _add_testing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", dest="language", help="default: the language of the repository's tests")
    parser.add_argument("--test-command", metavar="COMMAND", help="in place of the language's own way to run tests")
    parser.add_argument("--junit-file", metavar="PATH", help="what that command writes, for a status of each test")
    parser.add_argument("--image", help="has all that the tests need")
    parser.add_argument("--config", type=Path, metavar="FILE", help="stands in for the repositories' xrepotest.toml")
    described = f"for one run of the tests (default: {DEFAULT_SECONDS:.0f})"
    parser.add_argument("--timeout", type=positive, default=DEFAULT_SECONDS, metavar="SECONDS", help=described)
    common.add_workers(parser)
    common.add_options(parser, Group.SANDBOX, without="timeout")


def _percentile(text: str) -> int:
    if count(text) > 100:
        raise argparse.ArgumentTypeError(f"{text} is over 100")
    return int(text)


def _score(parsed: argparse.Namespace) -> int:
    if parsed.candidates and not parsed.candidates.is_file():
        raise UsageError(f"--candidates: there is no file {parsed.candidates}")
    if not (given := [*parsed.repositories, *([str(parsed.candidates)] if parsed.candidates else [])]):
        raise UsageError("name a repository, or a file of them with --candidates")
    candidates, paths, thresholds = candidates_in(given, parsed.revision), _paths(), _thresholds(parsed)
    baselines = nullcontext() if parsed.skip_baseline else _validator(parsed, paths)
    opened: list[tuple[Opened, ScoredRepo]] = []
    opener = _opener(parsed)
    with baselines as validator, _stage(parsed, given) as stage:
        with progress_bar("scoring", len(candidates), "repository") as bar:
            for candidate in candidates:
                with stage.recording_faults(candidate.name), opener(candidate) as repository:
                    inputs = (repr(candidate), repository.clone.head, asdict(thresholds), parsed.all_commits)
                    work = partial(scores.scored, candidate, repository, paths, thresholds)
                    if record := stage.step(candidate.name, None, inputs, work):
                        opened.append((repository, ScoredRepo.model_validate(record)))
                bar.update()
        repos = [repo for _, repo in opened]
        if validator:
            steps = []
            for repository, repo in opened:
                tested = (repo.model_dump(mode="json"), validator.identity)
                work = partial(validator.with_baseline, repository, repo)
                steps.append(partial(stage.step, repo.full_name, None, tested, work))
            repos = list(map(ScoredRepo.model_validate, _kept("baselines", "repository", steps, parsed.workers)))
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


def _harvest(parsed: argparse.Namespace) -> int:
    candidates = candidates_in(parsed.repositories, parsed.revision) if parsed.repositories else []
    if scored := parsed.scored or (None if candidates else _SCORED):
        repos = read_all(ScoredRepo, scored, "file of scored repositories")
        known = {candidate.name.lower() for candidate in candidates}
        chosen = {repo.full_name.lower(): repo for repo in repos if repo.selected}
        candidates += [Candidate.scored(repo) for name, repo in chosen.items() if name not in known]
        if not candidates:
            raise UsageError(f"none of the repositories in {scored} is selected")
    paths, thresholds, opener = _paths(), _thresholds(parsed), _opener(parsed)
    tasks: list[Record] = []
    with _stage(parsed, [*parsed.repositories, scored]) as stage:
        for candidate in candidates:
            with stage.recording_faults(candidate.name), opener(candidate) as repository:
                before = len(tasks)
                pulls = list(islice(repository.pulls(), parsed.max_prs))
                with progress_bar(candidate.name, len(pulls), "pull request") as bar:
                    for pull in pulls:
                        name = instance_id(candidate.name, pull)
                        inputs = (repr(candidate), pull.fix, asdict(thresholds), str(parsed.cutoff))
                        work = partial(raw_task, repository, pull, paths, thresholds, parsed.cutoff)
                        if task := stage.step(candidate.name, name, inputs, work):
                            tasks.append(task)
                        bar.update()
                hint = "; --all-commits takes direct commits too" if not pulls and candidate.history == "git" else ""
                show(f"{candidate.name}: found {len(pulls)} merged, kept {len(tasks) - before}{hint}")
        stage.finish(tasks)
        return int(bool(stage.failures) or not tasks)


def _validate(parsed: argparse.Namespace) -> int:
    raw: dict[str, RawTask] = {}
    for task in read_all(RawTask, parsed.raw, "file of raw tasks"):
        if raw.setdefault(task.instance_id, task).gold_patch != task.gold_patch:
            raise UsageError(f"{parsed.raw}: two tasks have the id {task.instance_id}")
    with _validator(parsed, _paths()) as validator, _stage(parsed, [parsed.raw]) as stage:
        steps, depth = [], parsed.context_depth
        for task in raw.values():
            inputs = (task.model_dump(mode="json", exclude={"harvested_at"}), validator.identity, depth)
            work = partial(validator.validated, task, depth)
            steps.append(partial(stage.step, task.repo_full_name, task.instance_id, inputs, work))
        tasks = _kept("validating", "task", steps, parsed.workers)
        show(f"{len(tasks)} of {len(raw)} tasks are valid")
        stage.finish(tasks)
        return int(bool(stage.failures) or not tasks)


def _kept(what: str, unit: str, steps: Sequence[Callable[[], Record | None]], workers: int) -> list[Record]:
    with progress_bar(what, len(steps), unit) as bar:
        return list(filter(None, in_parallel(steps, workers, bar.update)))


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
def _validator(parsed: argparse.Namespace, paths: Paths) -> Iterator[Validator]:
    if parsed.junit_file and not parsed.test_command:
        raise UsageError("--junit-file needs a --test-command that writes it")
    language = common.registry().language(parsed.language.lower()) if parsed.language else None
    command = Command(parsed.test_command, parsed.junit_file) if parsed.test_command else None
    setup = checked(Setup, read_toml(parsed.config, "config file"), str(parsed.config)) if parsed.config else None
    with closing(FolderTests(providers.choose(common.settings_from(parsed), show))) as folder_tests:
        yield Validator(folder_tests, paths, language, command, setup, parsed.image, parsed.timeout)


def _opener(parsed: argparse.Namespace) -> Callable[[Candidate], AbstractContextManager[Opened]]:
    api = parsed.github_api or os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    if not re.fullmatch(r"https?://[^/\s@]+(/\S*)?", api):
        raise UsageError("the address of GitHub's API must be like https://github.example.org/api/v3")
    token = (os.environ.get("GITHUB_TOKEN") or "").strip()
    # The client's own complaint would quote the token.
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError("GITHUB_TOKEN holds a space, a line break or another character that no token has")
    return partial(open_candidate, api=api.rstrip("/"), token=token, all_commits=parsed.all_commits, notify=show)


def _thresholds(parsed: argparse.Namespace) -> Thresholds:
    return Thresholds(**{each.name: getattr(parsed, each.name) for each in fields(Thresholds) if each.name in parsed})


def _paths() -> Paths:
    return Paths(list(map(common.registry().language, common.registry().language_names)))
