import pytest
from toolz import get


@pytest.mark.parametrize(
    ("index", "found"),
    [
        (1, "b"),
        ([2, 0], ("c", "a")),
        ([1], ("b",)),
        ([], ()),
    ],
)
def test_results(index, found):
    assert get(index, "abc") == found


@pytest.mark.parametrize(
    ("index", "found"),
    [
        (9, "-"),
        ("x", "-"),
        ([0, 9], ("a", "-")),
    ],
)
def test_defaults(index, found):
    assert get(index, "abc", default="-") == found


@pytest.mark.parametrize(("index", "error"), [(9, IndexError), ("x", TypeError), ([0, 9], IndexError)])
def test_raises_without_a_default(index, error):
    with pytest.raises(error):
        get(index, "abc")
