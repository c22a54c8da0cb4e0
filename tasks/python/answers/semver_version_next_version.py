import pytest
from semver import Version


@pytest.mark.parametrize(
    ("version", "part", "following"),
    [
        ("1.2.3", "major", "2.0.0"),
        ("1.2.3", "minor", "1.3.0"),
        ("1.2.3", "patch", "1.2.4"),
        ("1.2.3", "prerelease", "1.2.4-rc.1"),
        ("1.2.3-rc.1", "prerelease", "1.2.3-rc.2"),
        ("1.2.3+b", "patch", "1.2.3"),
        ("1.2.0-a", "minor", "1.2.0"),
        ("1.2.3-a", "minor", "1.3.0"),
        ("1.0.0-a", "major", "1.0.0"),
        ("1.2.0-a", "major", "2.0.0"),
    ],
)
def test_results(version, part, following):
    assert str(Version.parse(version).next_version(part)) == following


def test_refuses_the_build_part():
    with pytest.raises(ValueError, match="Invalid part"):
        Version(1).next_version("build")
