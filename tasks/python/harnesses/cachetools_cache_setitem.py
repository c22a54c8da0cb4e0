import random

from fut_module import Cache, reference_Cache


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_random_writes():
    chance = random.Random(11)
    for size_of in (None, len):
        new, old = Cache(6, size_of), reference_Cache(6, size_of)
        for _ in range(400):
            key, value = chance.randrange(9), "x" * chance.randrange(9)
            assert outcome(new.__setitem__, key, value) == outcome(old.__setitem__, key, value)
            assert (list(new.items()), new.currsize) == (list(old.items()), old.currsize)
