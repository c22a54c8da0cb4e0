import pytest
from cachetools import Cache, TTLCache


@pytest.fixture
def clock():
    return [0]


@pytest.fixture
def cache(clock):
    made = TTLCache(9, ttl=10, timer=lambda: clock[0])
    for second, key in enumerate("abc"):
        clock[0] = second
        made[key] = second
    return made


@pytest.mark.parametrize(("time", "left"), [(9, "abc"), (10, "bc"), (11, "c"), (99, "")])
def test_removes_what_is_due_at_a_given_time(cache, time, left):
    cache.expire(time)
    assert (list(Cache.__iter__(cache)), list(cache), [key for key in "abc" if key in cache]) == (list(left),) * 3


def test_asks_the_timer_by_default(cache, clock):
    clock[0] = 11
    cache.expire()
    assert list(Cache.__iter__(cache)) == ["c"]
