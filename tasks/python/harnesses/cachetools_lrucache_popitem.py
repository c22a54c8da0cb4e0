import random

from fut_module import LRUCache, reference_LRUCache


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_random_use():
    chance = random.Random(14)
    new, old = LRUCache(4), reference_LRUCache(4)
    for step in range(500):
        key = chance.randrange(7)
        name, *arguments = chance.choice([("popitem",), ("get", key), ("__setitem__", key, step), ("setdefault", key)])
        assert outcome(getattr(new, name), *arguments) == outcome(getattr(old, name), *arguments)
        assert (list(new), new.currsize) == (list(old), old.currsize)
