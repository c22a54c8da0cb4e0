"""A task file that no longer fits its repository says to crawl again."""

import pytest

from pytest_xrepotest.cli import main
from tests.support.shops import crawl, write_files

TOTAL = "def total(prices):\n    result = sum(prices)\n    print(result)\n"


@pytest.fixture
def shop(tmp_path, own_home):
    folder = write_files(tmp_path / "shop", {"till.py": TOTAL})
    crawl(tmp_path / "tasks.jsonl", folder, "--no-filters")
    return folder


@pytest.mark.parametrize(
    "source",
    [TOTAL.replace("sum", "max"), TOTAL + "    return 1\n", TOTAL + "    print(prices)\n" * 9, "", None],
    ids=["changed", "a-line-more", "much-longer", "removed", "file-removed"],
)
def test_an_edited_function_is_refused(shop, source, capsys):
    if source is None:
        (shop / "till.py").unlink()
    else:
        (shop / "till.py").write_text(source)
    assert main(["list", str(shop.with_name("tasks.jsonl"))]) == 2
    assert "run `xrepotest crawl` again" in capsys.readouterr().err


def test_an_edit_elsewhere_in_the_file_is_not(shop, capsys):
    (shop / "till.py").write_text(f"import os\n\n\n{TOTAL}\n\ndef other():\n    pass\n")
    assert main(["list", str(shop.with_name("tasks.jsonl"))]) == 0
    assert "total  shop/till.py" in capsys.readouterr().out
