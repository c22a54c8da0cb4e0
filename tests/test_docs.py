"""The docs say what the code does."""

import re
from pathlib import Path

import pytest

from docs import core_tables, options_table
from pytest_xrepotest.registry import Registry

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_table_of_options_is_current():
    assert options_table.PAGE.read_text() == options_table.current_page(), "run `python docs/options_table.py`"


def test_the_tables_of_core_are_current():
    assert core_tables.PAGE.read_text() == core_tables.current_page(), "run `python docs/core_tables.py`"


def test_every_mentioned_flag_exists():
    names = {name.replace("_", "-") for name in Registry([]).options}
    mentioned = {name for page in PAGES for name in re.findall(r"--xrepotest-([a-z-]+)", page.read_text())}
    # The example of a benchmark adds `guesses`.
    assert mentioned <= {*names, "model", "no-mutation", "guesses"}


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors_in(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    """Each link within the project, as its file and its anchor."""
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_in(page)
        if not file.exists() or (anchor and anchor not in anchors_in(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links_in(ROOT / "README.md")}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


@pytest.mark.docker
def test_the_reward_function_works():
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text())[1], names)
    good, none = names["rewards"]
    assert (0.6 < good <= 1, none) == (True, 0)
