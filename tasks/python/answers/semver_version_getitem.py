import pytest
from semver import Version

VERSION = Version(1, 2, 3, "rc")


def test_gives_one_part_or_a_slice_of_those_that_exist():
    assert (VERSION[0], VERSION[3], VERSION[1:], VERSION[:2]) == (1, "rc", (2, 3, "rc"), (1, 2))


@pytest.mark.parametrize(
    ("index", "cause"), [(-1, "negative"), (slice(0, -1), "negative"), (4, "undefined"), (slice(0, 0), "undefined")]
)
def test_refuses(index, cause):
    with pytest.raises(IndexError, match=cause):
        VERSION[index]
