"""A small Python library, and harnesses for it."""

import shutil
from pathlib import Path

from tests.support.cases import write_jsonl
from tests.support.shops import crawl

LEDGER = Path(__file__).parent.parent / "fixtures/equivalence/ledger"
BODY_LINE = "rounded(total // 2 + 12)"
HARNESSES = {
    "shipping": """import unittest

from fut_module import reference_shipping, shipping


class TestShipping(unittest.TestCase):
    def test_totals(self):
        for total in range(150):
            for express in (False, True):
                self.assertEqual(shipping(total, express), reference_shipping(total, express))
        self.assertEqual(shipping(3), reference_shipping(3))

    def test_debts(self):
        for side in (shipping, reference_shipping):
            self.assertRaises(ValueError, side, -1)
""",
    "ways": """from fut_module import reference_ways, ways


def test_amounts():
    assert [ways(each) for each in range(9)] == [reference_ways(each) for each in range(9)]
""",
    "book": """from fut_module import Account, reference_Account


def test_bookings():
    new, old = Account(), reference_Account()
    for amounts in [(), (3, 0, -1), (0,), (8,)]:
        assert (new.book(*amounts), new.entries()) == (old.book(*amounts), old.entries())
""",
}
SHIPPING = """def shipping(total, express=False):
    if total < 0:
        raise ValueError(total)
    return 7 * express + (rounded(12 + total // 2) if total < FREE_FROM else 0)
"""


def fenced(code):
    return f"```python\n{code}\n```"


def copy_ledger(folder):
    return shutil.copytree(LEDGER, folder / "ledger")


def task_file(folder):
    """For both directions."""
    records = crawl(folder / "tasks.jsonl", copy_ledger(folder), "--no-filters", "--require-docstring")
    more = ({"harness": HARNESSES[each["function_name"]], "specification": "As the shop needs it."} for each in records)
    return write_jsonl(folder / "tasks.jsonl", map(dict.__or__, records, more))
