import pytest
from semver import Version


def test_reads_every_part():
    assert Version.parse("1.2.3-rc.1+b7").to_tuple() == (1, 2, 3, "rc.1", "b7")


def test_takes_bytes():
    assert Version.parse(b"4.5.6").to_tuple() == (4, 5, 6, None, None)


def test_fills_in_missing_numbers_only_when_allowed():
    assert Version.parse("7", optional_minor_and_patch=True).to_tuple()[:3] == (7, 0, 0)
    with pytest.raises(ValueError, match="7 is not valid SemVer"):
        Version.parse("7")


def test_refuses_other_types():
    with pytest.raises(TypeError, match="not expecting type"):
        Version.parse(1.2)
