import random

from fut_module import Cache, reference_Cache


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_random_removals():
    chance = random.Random(12)
    new, old = Cache(50, len), reference_Cache(50, len)
    for _ in range(300):
        key, other, default = chance.randrange(8), chance.randrange(8), chance.choice([(), (None,), ("none",)])
        new[other] = old[other] = "x" * chance.randrange(4)
        assert outcome(new.pop, key, *default) == outcome(old.pop, key, *default)
        assert (list(new.items()), new.currsize) == (list(old.items()), old.currsize)
