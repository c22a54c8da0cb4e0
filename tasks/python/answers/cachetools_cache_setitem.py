import pytest
from cachetools import FIFOCache


@pytest.fixture
def cache():
    made = FIFOCache(5, getsizeof=len)
    made["a"], made["b"] = "xx", "xx"
    return made


def test_fills_up_exactly(cache):
    cache["c"] = "x"
    assert (list(cache), cache.currsize) == (["a", "b", "c"], 5)


def test_evicts_until_the_value_fits(cache):
    cache["c"] = "xxxxx"
    assert (dict(cache), cache.currsize) == ({"c": "xxxxx"}, 5)


def test_replacing_with_no_more_evicts_nothing(cache):
    cache["b"] = "yy"
    cache["b"] = "y"
    assert (dict(cache), cache.currsize) == ({"a": "xx", "b": "y"}, 3)


def test_refuses_a_value_larger_than_the_cache(cache):
    with pytest.raises(ValueError, match="too large"):
        cache["c"] = "xxxxxx"
