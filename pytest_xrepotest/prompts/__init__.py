"""Prompts and the built-in prompt modes."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2

from pytest_xrepotest.protocols import Language, PromptMode
from pytest_xrepotest.records import Prompt, Task


def pytest_xrepotest_prompt_modes() -> Mapping[str, PromptMode]:
    return {"standard": _standard, "file_context": _file_context}


def standard_prompt(task: Task, language: Language) -> Prompt:
    return Prompt(
        system=_render("system.md.jinja", language=language),
        user=_render("task.md.jinja", task=task, language=language, rules=language.rules(task).strip()),
    )


def _standard(task: Task, standard: Prompt, language: Language) -> Prompt:
    return standard


def _file_context(task: Task, standard: Prompt, language: Language) -> Prompt:
    context = _render("file.md.jinja", task=task, language=language, source=language.without_tests(task.file_content))
    return Prompt(system=standard.system, user=f"{context}\n\n{standard.user}")


def _fenced(code: str, tag: str) -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return "{0}{1}\n{2}\n{0}".format(fence, tag, code.replace("\r\n", "\n").strip("\n"))


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["fenced"] = _fenced
    return environment


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values).strip()
