import pytest
from inflection import ordinal


@pytest.mark.parametrize(
    ("number", "suffix"),
    [
        (0, "th"),
        (1, "st"),
        (2, "nd"),
        (3, "rd"),
        (4, "th"),
        (11, "th"),
        (12, "th"),
        (13, "th"),
        (14, "th"),
        (21, "st"),
        (112, "th"),
        (-1, "st"),
        (-11, "th"),
        ("22", "nd"),
    ],
)
def test_results(number, suffix):
    assert ordinal(number) == suffix
