import itertools

from fut_module import get, reference_get


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_keys_and_lists_of_keys():
    collections = ("abc", [10, 20], {"a": 1, 0: 2}, (), None)
    keys = (0, 1, -1, 9, "a", "z", {}, [], [0], [9], ["a"], [1, 0], [0, 9], ["a", 0, "a"])
    for key, collection, default in itertools.product(keys, collections, ((), (None,), ("none",))):
        assert outcome(get, key, collection, *default) == outcome(reference_get, key, collection, *default)
