"""The commands that judge: `run` and `eval`."""

import argparse
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import demand_language, settings_from, show
from pytest_xrepotest.cli.execution import RunReports, execute, run_reports
from pytest_xrepotest.cli.original import folders
from pytest_xrepotest.cli.original.generating import model_settings
from pytest_xrepotest.cli.original.preprocessing import preprocess, samples_in
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.results.layout import DETAILED, PROCESSED, RESPONSES, benchmark_folder, place_of, variant_name
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import read_records


def run(parsed: argparse.Namespace) -> int:
    settings = model_settings(parsed)
    demand_language(settings)
    _check_file_name(parsed.output_file, PROCESSED)
    if (settings.context_size is None) != (settings.top_k is None):
        raise UsageError("give both --context_size and --top_k, which name the mode's folder, or neither")
    if parsed.max_tests and settings.samples > parsed.max_tests:
        raise UsageError("--samples asks for more replies than --max_tests would keep")
    detailed = None
    if parsed.output_file != DETAILED:
        if len(settings.lang) != 1:
            raise UsageError("--output_file takes one language at a time")
        detailed = settings.out / "results" / place_of(settings, settings.lang[0]) / parsed.output_file
    plan = common.plan(settings, detailed=detailed)
    show(f"model {variant_name(settings)} ({plan.model.description})")
    with run_reports(parsed, settings) as reports:
        return execute(plan, parsed.workers, reports)


def evaluate(parsed: argparse.Namespace) -> int:
    # Named as a replay from the start, so that a benchmark's rounds of repair do not apply.
    settings = settings_from(parsed, model="replay:")
    demand_language(settings)
    common.registry().check_languages(settings.lang)
    _check_file_name(parsed.output_file, parsed.input_file)
    # A repair round's input can never be made from the first round's replies.
    sources = {"results": parsed.input_file, **({"responses": RESPONSES} if parsed.input_file == PROCESSED else {})}
    found = ((top, place) for top in sources for place in folders.places(parsed, settings, top))
    places = sorted({place for top, place in found if (settings.out / top / place / sources[top]).is_file()})
    if not places:
        root = settings.out / "results" / benchmark_folder(settings.benchmark)
        wanted = Path(root, ",".join(settings.lang) or "*", parsed.mode_folder or "*", parsed.model_folder or "*")
        raise XRepoTestError(
            f"there is nothing to judge: no {wanted / parsed.input_file}, and no replies to make it from"
        )
    status = 0
    with run_reports(parsed, settings) as reports:
        for place in places:
            show(f"== {place}")
            try:
                status |= _evaluate(place, settings, parsed, reports)
            except XRepoTestError as error:
                if len(places) == 1:
                    raise
                show(f"error: {str(error).replace('--xrepotest-', '--')}")
                status = 1
    return status


def _evaluate(place: Path, settings: Settings, parsed: argparse.Namespace, reports: RunReports) -> int:
    *_, language, mode, model = place.parts
    settings = settings.model_copy(update={"lang": (language,), "mode": mode})
    tests = settings.out / "results" / place / parsed.input_file
    if not tests.is_file():
        preprocess(settings.out / "responses" / place / RESPONSES, tests, settings)
    samples = max((samples_in(record) for _, record in read_records(tests, "answers file")), default=1) or 1
    stored = settings.model_copy(update={"model": f"replay:{tests}", "samples": samples, "folders": (mode, model)})
    plan = common.plan(stored, asks=False, detailed=tests.with_name(parsed.output_file))
    return execute(plan, parsed.workers, reports)


def _check_file_name(output: str, input_file: str) -> None:
    if Path(output).name != output or Path(input_file).name != input_file:
        raise UsageError("--input_file and --output_file are names of files in the model's folder, without a path")
    if output in (input_file, PROCESSED):
        raise UsageError(f"the results would replace {output}; name another --output_file")
