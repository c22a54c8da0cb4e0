"""The docs say what the code does."""

import re
from pathlib import Path

import pytest

from docs import options_table
from pytest_xrepotest.registry import Registry

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_table_of_options_is_current():
    assert options_table.PAGE.read_text() == options_table.current_page(), "run `python docs/options_table.py`"


def test_every_mentioned_flag_exists():
    names = {name.replace("_", "-") for name in Registry([]).options}
    mentioned = {name for page in PAGES for name in re.findall(r"--xrepotest-([a-z-]+)", page.read_text())}
    # The example of a benchmark adds `guesses`.
    assert mentioned <= {*names, "model", "guesses"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.docker
def test_the_reward_function_works():
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text())[1], names)
    good, none = names["rewards"]
    assert (0.6 < good <= 1, none) == (True, 0)
