import random

from fut_module import diff, reference_diff


def outcome(function, *arguments, **named):
    try:
        return list(function(*arguments, **named))
    except Exception as error:
        return type(error)


def test_random_sequences():
    chance = random.Random(19)
    options = ({}, {"default": None}, {"default": 1}, {"key": abs}, {"key": abs, "default": -1})
    for _ in range(200):
        rows = [tuple(chance.choices([1, -1, 2], k=chance.randrange(5))) for _ in range(chance.randrange(4))]
        for named in options:
            assert outcome(diff, *rows, **named) == outcome(reference_diff, *rows, **named)
            assert outcome(diff, rows, **named) == outcome(reference_diff, rows, **named)
