"""The docs say what the code does."""

import re
from pathlib import Path

import pytest

from pytest_xrepotest.options import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_option_is_in_the_table_and_every_mentioned_flag_exists():
    names = {option.name.replace("_", "-") for option in OPTIONS}
    first_cells = " ".join(
        line.split("|")[1] for line in (ROOT / "docs/options.md").read_text().splitlines() if "|" in line
    )
    assert set(re.findall(r"`([a-z-]+)`", first_cells)) == names
    mentioned = {name for page in PAGES for name in re.findall(r"--xrepotest-([a-z-]+)", page.read_text())}
    assert mentioned <= {*names, "model"}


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
