import pytest

from bakery.oven import minutes, preheat


@pytest.fixture(autouse=True)
def warm_oven():
    preheat(180)


@pytest.fixture
def roll():
    """The minutes that a roll takes."""
    return minutes(60)


@pytest.fixture(name="breakfast")
def make_breakfast(roll) -> list[int]:
    return [roll, roll]
