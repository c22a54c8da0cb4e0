import pytest
from cachetools import LRUCache


def test_removes_the_least_recently_used():
    cache = LRUCache(3)
    cache.update(a=1, b=2)
    assert cache["a"] == 1
    assert (cache.popitem(), list(cache)) == (("b", 2), ["a"])


def test_an_empty_cache_has_none():
    with pytest.raises(KeyError, match="LRUCache is empty"):
        LRUCache(3).popitem()
