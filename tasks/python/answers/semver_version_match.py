import pytest
from semver import Version


@pytest.mark.parametrize(
    ("operator", "below", "equal", "above"),
    [
        (">", True, False, False),
        ("<", False, False, True),
        (">=", True, True, False),
        ("<=", False, True, True),
        ("==", False, True, False),
        ("!=", True, False, True),
        ("", False, True, False),
    ],
)
def test_results(operator, below, equal, above):
    assert [Version(2).match(f"{operator}{major}.0.0") for major in (1, 2, 3)] == [below, equal, above]


@pytest.mark.parametrize("expression", ["", "~2.0.0"])
def test_refuses_unknown_operators(expression):
    with pytest.raises(ValueError, match="match_expr parameter"):
        Version(2).match(expression)
