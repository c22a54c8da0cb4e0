"""XRepoTest's `repair` and `repair-preprocess`: one round at a time, over stored results."""

import argparse
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import positive, show
from pytest_xrepotest.cli.original import folders
from pytest_xrepotest.cli.original.generating import add_calling, model_settings
from pytest_xrepotest.cli.original.preprocessing import language_of, preprocess
from pytest_xrepotest.cli.original.prompt_files import read_prompts
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Answer, Outcome, Task, TaskId
from pytest_xrepotest.results.layout import DETAILED, PROMPTS
from pytest_xrepotest.results.reading import Round, read_results
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.run.batch import answer_all
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.repair import next_round
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.files import write_json
from pytest_xrepotest.tasks.files import encodable_value

_RESPONSES = "repair/prompts_responses_attempt{}.jsonl"
_PROCESSED = "processed_iterative_repair_attempt{}.jsonl"
#: XRepoTest's code has the first spelling, and its README the second.
_RESULTS = ("detailed_results_repair_attempt_{}.jsonl", "detailed_results_repair_attempt{}.jsonl")


def declare_repair(repair: argparse.ArgumentParser) -> None:
    common.add_languages(repair, required=True)
    _add_place(repair)
    repair.add_argument("--max_attempts", "--max-attempts", type=positive, default=3, help="only recorded")
    repair.add_argument("--repair_model", "--repair-model", dest="model", default="gpt-4", help="default: gpt-4")
    repair.add_argument("--repair_provider", "--repair-provider", default="openai", help="only recorded")
    repair.add_argument("--base_url", "--base-url", dest="xrepotest_api_base", metavar="URL", help="as --api-base")
    repair.add_argument("--input_results", "--input-results", type=Path, help="default: the last attempt's results")
    sampling = ("temperature", "max_tokens", "reasoning_effort", "extra_body")
    common.add_options(repair, *sampling, Group.PRICES, Group.FOLDERS)
    add_calling(repair)
    repair.set_defaults(command=_repair, no_multithreading=False)


def declare_preprocess(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", type=Path, help="a file of replies, instead of --lang and --mode")
    parser.add_argument("--output", type=Path, help="default: its twin in results/")
    common.add_languages(parser)
    _add_place(parser)
    parser.add_argument("--quiet", action="store_true")
    common.add_options(parser, Group.TASKS, "out")
    parser.set_defaults(command=_preprocess)


def _add_place(parser: argparse.ArgumentParser) -> None:
    folders.add_place(parser)
    parser.add_argument("--attempt", type=positive, default=1, help="the round of repair (default: 1)")


def _repair(parsed: argparse.Namespace) -> int:
    settings = model_settings(parsed)
    common.registry().check_languages(settings.lang)
    usual = [each.format(parsed.attempt - 1) for each in _RESULTS] if parsed.attempt > 1 else [DETAILED]
    names = [parsed.input_results] if parsed.input_results else usual
    sources = {}
    for place in folders.places(parsed, settings, "results"):
        candidates = (*(settings.out / "results" / place / name for name in names), parsed.input_results)
        if found := [each for each in candidates if each and each.is_file()]:
            sources[place] = max(found, key=lambda each: each.stat().st_mtime)
    if not sources:
        raise XRepoTestError(
            f"there is nothing to repair: no {' or '.join(map(str, names))} below {settings.out / 'results'}"
        )
    if len({each.resolve() for each in sources.values()}) < len(sources):
        raise UsageError("--input_results belongs to one folder; add --mode and --model")
    budget = Budget(settings)
    status = max(_repair_one(parsed, settings, budget, place, source) for place, source in sources.items())
    show(f"tokens: {budget.spent.total_tokens:,}")
    return status


def _repair_one(parsed: argparse.Namespace, settings: Settings, budget: Budget, place: Path, source: Path) -> int:
    registry = common.registry()
    language, benchmark = registry.language(place.parts[0]), registry.benchmark(settings)
    stored = settings.out / "responses" / place.parent / PROMPTS
    first_prompts = read_prompts(stored)[0] if stored.is_file() else {}
    model, questions = registry.model(settings), []
    kept: dict[TaskId, Answer] = {}
    for task_id, record, results in read_results(source):
        fields = {**encodable_value(record), "task_id": task_id, "language": language.name}
        task, result = checked(Task, fields, f"{source}: task {task_id}"), results[min(results)]
        verdict, first = result.verdict, first_prompts.get(task_id)
        # XRepoTest's renumbered rows of Julia would otherwise get another task's prompt.
        first = first if first and task.function_name in first.user else benchmark.prompt(task, language)
        # XRepoTest's own rows know of invocation only by name, and it keeps any test that passes.
        is_sound = verdict.outcome is Outcome.HARNESS_ERROR or (verdict.tests_passed and "format_version" not in record)
        rounds, following = [Round(result.answer or Answer(text=""), verdict)], None
        if not is_sound:
            following = next_round(task, language, first, rounds, parsed.attempt + 1, benchmark, settings.gates)
        questions.append(Question(language.name, task_id, 0, following.prompt if following else first, task))
        if following is None:
            kept[task_id] = Answer(text=verdict.test, form="code")
    target = settings.out / "responses" / place / _RESPONSES.format(parsed.attempt)
    answered = answer_all(model, questions, target, settings, budget, show, given=kept)
    config = {
        "language": language.name,
        **{key: getattr(parsed, key) for key in ("attempt", "max_attempts", "repair_provider")},
    }
    config |= {"repair_model": settings.model, "base_url": model.identity.get("endpoint")}
    summary = {"total_samples": len(questions), "repaired_count": answered, "copied_count": len(kept)}
    about = {
        "repair_config": config,
        "input_results": str(source),
        "output_dir": str(target.parent),
        "summary": summary,
    }
    write_json(target.with_name(f"repair_metadata_attempt{parsed.attempt}.json"), about)
    show(f"{len(kept)} of them are tests that needed no repair")
    return int(answered < len(questions))


def _preprocess(parsed: argparse.Namespace) -> int:
    settings = common.settings_from(parsed)
    if not parsed.input and not (settings.lang and parsed.mode_folder):
        raise UsageError("give --input, or both --lang and --mode")
    places = folders.places(parsed, settings, "responses")
    found = (settings.out / "responses" / place / _RESPONSES.format(parsed.attempt) for place in places)
    sources = [parsed.input] if parsed.input else [each for each in found if each.is_file()]
    if not sources:
        raise XRepoTestError(f"there is no {_RESPONSES.format(parsed.attempt)}; `xrepotest repair` writes it")
    for source in sources:
        language = settings.lang[0] if parsed.input and settings.lang else language_of(source)
        target = parsed.output if parsed.input and parsed.output else _twin(source, parsed.attempt)
        own = settings.model_copy(update={"lang": (language,)})
        preprocess(source, target, own, say=(lambda _: None) if parsed.quiet else show)
    return 0


def _twin(source: Path, attempt: int) -> Path:
    number, folder = source.stem.rpartition("attempt")[2], source.absolute().parent
    results = folders.twin_in_results(folder.parent if folder.name == "repair" else folder)
    return results / _PROCESSED.format(number if number.isdecimal() else attempt)
