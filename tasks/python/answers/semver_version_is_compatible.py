import pytest
from semver import Version


@pytest.mark.parametrize(
    ("old", "new", "compatible"),
    [
        ("1.1.0", "1.2.0", True),
        ("1.1.5", "1.1.0", True),
        ("1.2.0", "1.1.0", False),
        ("1.0.0", "2.0.0", False),
        ("0.1.0", "0.1.1", False),
        ("0.1.0", "0.1.0+b", True),
        ("1.0.0-a", "1.0.0", False),
    ],
)
def test_results(old, new, compatible):
    assert Version.parse(old).is_compatible(Version.parse(new)) is compatible


def test_refuses_text():
    with pytest.raises(TypeError, match="Expected a Version"):
        Version(1).is_compatible("1.0.0")
