"""XRepoTest's `repair` and `repair-preprocess`: one round at a time, over stored results."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import positive, progress_bar, show
from pytest_xrepotest.cli.original.generating import extract_tests, language_in_fences, language_in_path, model_settings
from pytest_xrepotest.cli.original.prompt_files import read_prompts
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Answer, Outcome, Task, TaskId
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.layout import DETAILED, PROMPTS, folder_name
from pytest_xrepotest.results.reading import Round, read_results
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.run.batch import Batches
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
    repair.add_argument("--api_key", "--api-key", help="other users can read this; prefer --api-key-file")
    repair.add_argument("--input_results", "--input-results", type=Path, help="default: the last attempt's results")
    repair.add_argument("--max_retries", "--max-retries", type=positive, help="attempts at a call, the first included")
    sampling = ("temperature", "max_tokens", "reasoning_effort", "extra_body")
    calling = (*sampling, Group.CALLING, Group.PRICES, Group.BUDGET)
    common.add_options(repair, *calling, Group.FOLDERS, **common.CALL_DEFAULTS)
    repair.set_defaults(command=_repair, no_multithreading=False)


def declare_preprocess(preprocess: argparse.ArgumentParser) -> None:
    preprocess.add_argument("--input", type=Path, help="a file of replies, instead of --lang and --mode")
    preprocess.add_argument("--output", type=Path, help="default: its twin in results/")
    common.add_languages(preprocess)
    _add_place(preprocess)
    preprocess.add_argument("--quiet", action="store_true")
    common.add_options(preprocess, Group.TASKS, "out")
    preprocess.set_defaults(command=_preprocess)


def _add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mode", dest="mode_folder", metavar="MODE", help="a mode's folder (default: all)")
    parser.add_argument("--model", dest="model_folder", metavar="MODEL", help="whose tests (default: all)")
    parser.add_argument("--attempt", type=positive, default=1, help="the round of repair (default: 1)")


def _places(parsed: argparse.Namespace, settings: Settings, top: str) -> Iterator[Path]:
    wanted = [
        None if name in (None, "all") else folder_name(name) for name in (parsed.mode_folder, parsed.model_folder)
    ]
    for language in settings.lang:
        for folder in sorted((settings.out / top / language).glob("*/*")):
            if folder.is_dir() and wanted[0] in (None, folder.parent.name) and wanted[1] in (None, folder.name):
                yield folder.relative_to(settings.out / top)


def _repair(parsed: argparse.Namespace) -> int:
    settings, registry, earlier = model_settings(parsed), Registry(), parsed.attempt - 1
    registry.check_languages(settings.lang)
    names = (
        [parsed.input_results]
        if parsed.input_results
        else [each.format(earlier) for each in _RESULTS]
        if earlier
        else [DETAILED]
    )
    sources = {}
    for place in _places(parsed, settings, "results"):
        candidates = (*(settings.out / "results" / place / name for name in names), parsed.input_results)
        if found := [each for each in candidates if each and each.is_file()]:
            sources[place] = max(found, key=lambda each: each.stat().st_mtime)
    if not sources:
        raise XRepoTestError(
            f"there is nothing to repair: no {' or '.join(map(str, names))} below {settings.out / 'results'}"
        )
    if len({each.resolve() for each in sources.values()}) < len(sources):
        raise UsageError("--input_results belongs to one folder; add --mode and --model")
    batches = Batches(settings, show)
    status = max(_repair_one(parsed, settings, registry, batches, place, source) for place, source in sources.items())
    show(f"tokens: {batches.budget.spent.total_tokens:,}")
    return status


def _repair_one(
    parsed: argparse.Namespace, settings: Settings, registry: Registry, batches: Batches, place: Path, source: Path
) -> int:
    language, benchmark = registry.language(place.parts[0]), registry.benchmark(settings)
    stored = settings.out / "responses" / place.parent / PROMPTS
    first_prompts = read_prompts(stored).prompts if stored.is_file() else {}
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
    with progress_bar(str(place), len(questions)) as bar:
        done = batches.answer(model, questions, target, bar.update, given=kept)
    config = {
        "language": language.name,
        **{key: getattr(parsed, key) for key in ("attempt", "max_attempts", "repair_provider")},
    }
    config |= {"repair_model": settings.model, "base_url": model.identity.get("endpoint")}
    summary = {"total_samples": len(questions), "repaired_count": done.count, "copied_count": len(kept)}
    about = {
        "repair_config": config,
        "input_results": str(source),
        "output_dir": str(target.parent),
        "summary": summary,
    }
    write_json(target.with_name(f"repair_metadata_attempt{parsed.attempt}.json"), about)
    show(f"{done.count - len(kept)} new answers and {len(kept)} kept tests are in {target}")
    if done.stop_reason:
        raise XRepoTestError(f"stopped early: {done.stop_reason}")
    if done.failures:
        show(f"{len(done.failures)} calls failed, and the same command tries them again: {done.failures[0]}")
    return int(bool(done.failures))


def _preprocess(parsed: argparse.Namespace) -> int:
    settings, registry = common.settings_from(parsed), Registry()
    if not parsed.input and not (settings.lang and parsed.mode_folder):
        raise UsageError("give --input, or both --lang and --mode")
    places = _places(parsed, settings, "responses")
    found = (settings.out / "responses" / place / _RESPONSES.format(parsed.attempt) for place in places)
    sources = [parsed.input] if parsed.input else [each for each in found if each.is_file()]
    if not sources:
        raise XRepoTestError(f"there is no {_RESPONSES.format(parsed.attempt)}; `xrepotest repair` writes it")
    for source in sources:
        named = settings.lang[0] if parsed.input and settings.lang else language_in_path(source, registry)
        own = settings.model_copy(update={"lang": (named or language_in_fences(source, registry),)})
        target = parsed.output if parsed.input and parsed.output else _twin(source, parsed.attempt)
        extract_tests(source, target, own, registry, None, (lambda _: None) if parsed.quiet else show)
    return 0


def _twin(source: Path, attempt: int) -> Path:
    number = source.stem.rpartition("attempt")[2]
    folders = list(source.absolute().parent.parts)
    folders = folders[:-1] if folders[-1] == "repair" else folders
    if "responses" in folders:
        folders[len(folders) - 1 - folders[::-1].index("responses")] = "results"
    return Path(*folders, _PROCESSED.format(number if number.isdecimal() else attempt))
