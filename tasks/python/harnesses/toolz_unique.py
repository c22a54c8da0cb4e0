import itertools
import random

from fut_module import reference_unique, unique


def test_random_sequences():
    chance = random.Random(17)
    for _ in range(200):
        items = chance.choices(["a", "b", "ab", "A", "ba", ""], k=chance.randrange(9))
        for key in ((), (None,), (len,), (str.lower,)):
            assert list(unique(iter(items), *key)) == list(reference_unique(iter(items), *key))


def test_only_what_is_needed_is_read():
    new, old = iter(range(50)), iter(range(50))
    assert list(itertools.islice(unique(new), 3)) == list(itertools.islice(reference_unique(old), 3))
    assert list(new) == list(old)
