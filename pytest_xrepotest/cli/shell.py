"""`xrepotest shell`: a shell in a task's environment, with an answer in place."""

import argparse
from contextlib import closing
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import positive, tell
from pytest_xrepotest.environments.files import SandboxFiles, remove_test_cases
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.interactive import provide_runner
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.protocols import Placement, Sandbox
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.sandbox import terminal
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.text import read_text
from pytest_xrepotest.tasks.selection import find_entry

_SHELL = 'exec "$(command -v bash || echo sh)"'


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="a task's id, LANG-ID, an item's name, or a function's name")
    parser.add_argument("--answer", help="reference, replay:FILE, or a file that holds a reply or a test")
    parser.add_argument("--sample", type=positive, default=1, help="which of a replayed task's answers (default: 1)")
    parser.add_argument("-c", "--command", dest="line", metavar="COMMAND", help="run this instead of a shell")
    common.add_languages(parser)
    common.add_options(parser, Group.TASKS, "env", "install_secret", "build_timeout", "memory")


def run(parsed: argparse.Namespace) -> int:
    given = parsed.answer or "empty"
    is_model = given in ("reference", "empty") or given.startswith("replay:") or given.endswith(".jsonl")
    model = given if is_model else "empty"
    if model.endswith(".jsonl"):
        model = f"replay:{model.removeprefix('replay:')}"
    settings = common.settings_from(parsed, {"tasks": "starter"}, model=model, sandbox="docker")
    plan = common.plan(settings, tell, asks=False)
    task = plan.task(find_entry(plan.items, parsed.task))
    plan.model.check(task)
    stored = plan.model.answer(task, Prompt(system="", user=""), parsed.sample - 1)
    answer = stored if is_model else Answer(text=read_text(Path(given), "answer"), form="either")
    language = plan.registry.language(task.language)
    code = plan.benchmark.submission(task, answer, language)
    if parsed.answer and not isinstance(code, str):
        raise UsageError(f"{parsed.answer} gives task {task.task_id} no test: {code.reason}")
    with plan.resources.environments().bare(language, task) as sandbox:
        placed = _place(plan, sandbox, task, code) if isinstance(code, str) else Placement({}, ".", "")
        tell(f"{task.function_name} is in {sandbox.paths.repo}/{task.path_in_repository}. Changes end with the shell.")
        if placed.files:
            tell(f"The answer is in {', '.join(placed.files)}. `run-answer` runs it with: {placed.command}")
        folder = f"{sandbox.paths.repo}/{placed.folder}"
        line = provide_runner(sandbox, language, placed) + (parsed.line or _SHELL)
        with closing(sandbox.start(line, cwd=folder, terminal=terminal.is_interactive())) as process:
            return terminal.converse(process)


def _place(plan: Plan, sandbox: Sandbox, task: Task, code: str) -> Placement:
    language = plan.registry.language(task.language)
    # So that the answer finds what it finds when it is judged.
    remove_test_cases(sandbox, language, SandboxFiles(sandbox))
    files = SandboxFiles(sandbox)
    placed = language.placement(files, locate(language, task, files.get(task.path_in_repository)), code, "answer")
    if placed is None:
        raise UsageError(f"the {language.title} plugin does not say where a test goes")
    # Unlike `write`, this leaves them to the shell's user.
    sandbox.unpack(pack_files(placed.files), sandbox.paths.repo)
    return placed
