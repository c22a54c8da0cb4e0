"""`xrepotest list`: the tasks of a task set."""

import argparse

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.show import heading
from pytest_xrepotest.options import Group


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    parser.add_argument("--detailed", action="store_true", help="with each task's code")
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, Group.SELECTION)


def run(parsed: argparse.Namespace) -> int:
    tasks = common.select(common.settings_from(parsed, {"tasks": "starter"}), common.tell).tasks()
    for task in sorted(tasks, key=lambda each: (each.language, each.file_path, each.function_component.start_line)):
        common.show(f"{heading(task)}\n{task.focal_code}\n" if parsed.detailed else heading(task))
    return 0
