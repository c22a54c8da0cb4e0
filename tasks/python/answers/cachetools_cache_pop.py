import pytest
from cachetools import Cache


def test_removes_and_returns():
    cache = Cache(2)
    cache["a"] = 1
    assert (cache.pop("a"), len(cache)) == (1, 0)


def test_falls_back_on_a_default():
    assert Cache(2).pop("a", "none") == "none"


def test_raises_without_one():
    with pytest.raises(KeyError, match="a"):
        Cache(2).pop("a")
