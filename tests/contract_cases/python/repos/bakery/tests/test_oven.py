import subprocess
import sys

import pytest

from bakery.oven import knead, minutes

WEIGHTS = [(60, 12), (500, 35)]


def loaf():
    return 500


@pytest.mark.parametrize(("grams", "expected"), WEIGHTS)
def test_minutes(grams, expected):
    assert minutes(grams) == expected


def test_as_a_program():
    assert subprocess.check_output([sys.executable, "-m", "bakery.oven", "950"]) == b"50\n"


class TestKneading:
    def test_folds(self):
        assert knead(4) == 2

    def test_that_is_wrong(self):
        assert knead(4) == 3
