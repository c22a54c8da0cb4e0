import collections
import random

from fut_module import merge_with, reference_merge_with


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_random_mappings():
    chance = random.Random(21)
    for _ in range(150):
        count = chance.randrange(4)
        mappings = [{key: chance.randrange(9) for key in chance.sample("abcd", 2)} for _ in range(count)]
        for given in (mappings, [mappings]):
            for function, named in ((sum, {}), (repr, {"factory": collections.OrderedDict}), (max, {"other": 1})):
                new = outcome(merge_with, function, *given, **named)
                assert repr(new) == repr(outcome(reference_merge_with, function, *given, **named))
