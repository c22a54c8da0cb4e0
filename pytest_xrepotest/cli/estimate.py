"""`xrepotest estimate`: what a run's model calls would use, without making any."""

import argparse
from collections.abc import Iterator
from contextlib import closing

from pytest_xrepotest.cli import common
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Prompt
from pytest_xrepotest.run.answers import Answers, Question
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.forecast import forecast


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="as for a run")
    common.add_options(parser, *Group)


def run(parsed: argparse.Namespace) -> int:
    settings = common.settings_from(parsed, model=parsed.model)
    with closing(common.plan(settings, common.tell)) as plan:

        def questions() -> Iterator[Question]:
            for language in sorted({entry.language for entry in plan.entries()}):
                rows = plan.prompts(each for each in plan.entries() if each.language == language)
                for task_id, row in rows.items():
                    prompt = Prompt(system=row["system_prompt"], user=row["prompt"])
                    yield from (Question(language, task_id, sample, prompt, None) for sample in range(settings.samples))

        said = forecast(plan.model, questions(), Answers(plan.model, settings, Budget(settings)).cached, settings)
    common.show(said.replace("--xrepotest-", "--") or "expected: no model call that costs anything")
    return 0
