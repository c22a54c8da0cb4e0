"""The templates, and the standard prompt."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Prompt, Task

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).with_name("templates")


def standard_prompt(task: Task, language: Language) -> Prompt:
    return Prompt(
        system=render("system.md.jinja", language=language),
        user=render("task.md.jinja", task=task, language=language, rules=language.rules(task).strip()),
    )


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values).strip()


def source_of(template: str) -> str:
    return (_TEMPLATES / template).read_text(encoding="utf-8")


def fenced(code: str, tag: str) -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return "{0}{1}\n{2}\n{0}".format(fence, tag, code.replace("\r\n", "\n").strip("\n"))


@cache
def _templates() -> "jinja2.Environment":
    # Workers never build a prompt, so they need not pay for the import.
    import jinja2

    loader = jinja2.FileSystemLoader(_TEMPLATES)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["fenced"] = fenced
    return environment
