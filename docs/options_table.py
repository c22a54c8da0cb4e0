"""Writes the table in options.md from the options' declarations. Run it as `python docs/options_table.py`."""

import re
from pathlib import Path

from pytest_xrepotest.options import Group, Option
from pytest_xrepotest.registry import Registry

PAGE = Path(__file__).with_name("options.md")


def current_page() -> str:
    options = Registry([]).options.values()
    lines = ["| Name | Value | Default | Meaning |", "|---|---|---|---|"]
    for group in Group:
        lines += [f"| **{group.value}** | | | |", *(_row(each) for each in options if each.group is group)]
    table = "\n".join(lines) + "\n"
    return re.sub(r"(?m)^\| Name \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text(encoding="utf-8"), count=1)


def _row(option: Option) -> str:
    name = f"`{option.spelling}`, `no-{option.spelling}`" if option.negation else f"`{option.spelling}`"
    cells = [
        f"{name} *" if option.repeated else name,
        f"`{option.metavar}`" if option.metavar else "",
        option.default_text,
        f"{option.help} ([more]({option.page}))" if option.page else option.help,
    ]
    return "| {} |".format(" | ".join(cell.replace("|", "\\|") for cell in cells))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
