import pytest
from semver import Version


@pytest.mark.parametrize(
    ("left", "right", "order"),
    [
        ("1.0.0", "2.0.0", -1),
        ("1.0.1", {"major": 1}, 1),
        ("1.0.0", (1, 0, 0), 0),
        ("1.0.0", [1, 0, 0, "rc"], 1),
        ("1.0.0-rc", Version(1), -1),
        ("1.0.0-rc.2", "1.0.0-rc.10", -1),
        ("1.0.0-b", "1.0.0-a", 1),
        ("1.0.0+a", "1.0.0+b", 0),
    ],
)
def test_results(left, right, order):
    assert Version.parse(left).compare(right) == order


def test_refuses_a_number():
    with pytest.raises(TypeError, match="Expected str"):
        Version(1).compare(1)
