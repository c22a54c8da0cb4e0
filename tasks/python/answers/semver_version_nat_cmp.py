import pytest
from semver import Version


@pytest.mark.parametrize(
    ("left", "right", "order"),
    [
        ("2", "10", -1),
        ("1", "a", -1),
        ("a", "1", 1),
        ("b", "a", 1),
        ("a.1", "a.1", 0),
        ("a.1", "a", 1),
        ("a.2", "a.10", -1),
        (None, "", 0),
        ("a", None, 1),
    ],
)
def test_results(left, right, order):
    assert Version._nat_cmp(left, right) == order
