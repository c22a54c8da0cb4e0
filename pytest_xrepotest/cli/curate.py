"""`xrepotest curate`: make tasks of pull requests. These are its options; `curating.py` has the work."""

import argparse
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.cli import common, curating
from pytest_xrepotest.cli.common import Commands, count, positive
from pytest_xrepotest.curation.pulls.checks import Thresholds
from pytest_xrepotest.curation.pulls.harvest import DEFAULT_CUTOFF
from pytest_xrepotest.environments.own_tests import DEFAULT_SECONDS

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

    score = _stage(stages, curating.score, "rank repositories, and select the healthy best", "scored_repos", "repos")
    _add_repositories(score)
    score.add_argument("--candidates", type=Path, metavar="FILE", help="one repository a line")
    score.add_argument("--percentile", type=_percentile, default=70, metavar="N", help="the least kept (default: 70)")
    score.add_argument("--skip-baseline", action="store_true", help="do not run the repositories' tests")
    _add_thresholds(score, "min_files", "min_modules")
    _add_testing(score)

    harvest = _stage(stages, curating.harvest, "take merged pull requests through the gates", "raw_tasks", "prs")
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

    validate = _stage(stages, curating.validate, "keep the tasks whose fix turns a test green", "tasks", "tasks")
    described = "default: what harvest wrote"
    validate.add_argument("raw", metavar="RAW", type=Path, nargs="?", default=curating.RAW_TASKS, help=described)
    described = "how many steps from the edited files `required_files` goes (default: 2)"
    validate.add_argument("--context-depth", type=count, default=2, metavar="N", help=described)
    _add_testing(validate)


def _stage(
    stages: Commands, work: Callable[[argparse.Namespace], int], purpose: str, output: str, dropped: str
) -> argparse.ArgumentParser:
    parser = stages.add_parser(work.__name__, help=purpose, description=purpose)
    default, dropped_name = curating.FOLDER / f"{output}.json", f"dropped_{dropped}.json"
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
    common.add_options(parser, (name for name in common.SANDBOX if name != "timeout"))


def _percentile(text: str) -> int:
    if count(text) > 100:
        raise argparse.ArgumentTypeError(f"{text} is over 100")
    return int(text)
