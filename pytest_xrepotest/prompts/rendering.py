"""Fills in the templates of prompts."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_xrepotest.store.digests import folder_digest

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str | Path, **values: object) -> str:
    """`template` is a file's path, or the name of one in `templates/`."""
    return _compiled(template).render(values).strip()


def source_of(template: str | Path) -> str:
    return (_TEMPLATES / template).read_text(encoding="utf-8")


def templates_digest() -> str:
    return folder_digest(_TEMPLATES)


def fenced(code: str, tag: str) -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return "{0}{1}\n{2}\n{0}".format(fence, tag, code.replace("\r\n", "\n").strip("\n"))


@cache
def _compiled(template: str | Path) -> "jinja2.Template":
    # Workers never build a prompt, so they need not pay for the import.
    import jinja2

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["fenced"] = fenced
    return environment.from_string(source_of(template))
