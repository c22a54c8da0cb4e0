"""XRepoTest's commands, with its flags: `run`, and the same work in four stages."""

import argparse
from pathlib import Path

from pytest_xrepotest.cli.common import add_languages, add_options, add_workers, positive
from pytest_xrepotest.cli.original import folders, generating, judging, preprocessing
from pytest_xrepotest.options import Group
from pytest_xrepotest.results.layout import DETAILED, PROCESSED

_LANGUAGES = "all, but the benchmark unit requires it"


def declare_run(run: argparse.ArgumentParser) -> None:
    add_languages(run, default=_LANGUAGES)
    _add_model(run)
    _add_split(run)
    _add_max_tests(run)
    _add_judging(run)
    add_options(run, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.PROMPTING, Group.REPAIR, Group.AGENTS)
    run.set_defaults(command=judging.run)


def declare_prompts(prompts: argparse.ArgumentParser) -> None:
    add_languages(prompts, default=_LANGUAGES)
    _add_split(prompts)
    prompts.add_argument("--output_dir", "--output-dir", type=Path, help="default: the mode's folder below --out")
    add_options(prompts, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.PROMPTING, "sandbox", Group.FOLDERS)
    prompts.set_defaults(command=generating.prompts)


def declare_responses(responses: argparse.ArgumentParser) -> None:
    _add_model(responses)
    responses.add_argument("--input_dir", "--input-dir", type=Path, help="searched for *prompts.jsonl")
    add_options(responses, Group.BENCHMARK, Group.TASKS, Group.PRICES, Group.FOLDERS)
    responses.set_defaults(command=generating.responses)


def declare_preprocess(preprocess: argparse.ArgumentParser) -> None:
    preprocess.add_argument("--input_directory", "--input", type=Path, required=True, help="a file of replies")
    preprocess.add_argument("--output_directory", "--output", type=Path, help="a file (default: its twin in results/)")
    preprocess.add_argument("--lang", dest="language", help="default: the language in the file's path or fences")
    _add_max_tests(preprocess)
    add_options(preprocess, Group.BENCHMARK, Group.TASKS)
    preprocess.set_defaults(command=preprocessing.run)


def declare_eval(evaluate: argparse.ArgumentParser) -> None:
    add_languages(evaluate, default=_LANGUAGES)
    folders.add_place(evaluate)
    evaluate.add_argument("--input_file", "--input-file", default=PROCESSED, help="default: %(default)s")
    _add_judging(evaluate)
    add_options(evaluate, Group.BENCHMARK, Group.TASKS, Group.SELECTION)
    evaluate.set_defaults(command=judging.evaluate)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a model at the endpoint, reference, empty or replay:FILE")
    generating.add_calling(parser)
    parser.add_argument("--no_multithreading", "--no-multithreading", action="store_true", help="one call at a time")
    add_options(parser, Group.SAMPLING)


def _add_judging(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output_file", "--output-file", default=DETAILED, help="default: %(default)s")
    parser.add_argument("--junitxml", "--junit-xml", type=Path, metavar="FILE", help="write a JUnit report")
    add_workers(parser)
    add_options(parser, "html", Group.SANDBOX, Group.SCORING, Group.PRICES, Group.FOLDERS)


def _add_split(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", help="accepted and ignored, as in XRepoTest")


def _add_max_tests(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max_tests",
        "--max-tests",
        type=positive,
        help="replies kept of a task's list (default: 10 of XRepoTest's, all of ours)",
    )
