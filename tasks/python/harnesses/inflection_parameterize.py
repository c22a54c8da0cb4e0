import random

from fut_module import parameterize, reference_parameterize


def texts():
    chance = random.Random(3)
    return ["".join(chance.choices("aZ9 _-+.!\u00e9\u00d6\u4e16", k=chance.randrange(12))) for _ in range(300)]


def test_the_usual_separator():
    for text in texts():
        assert parameterize(text) == reference_parameterize(text)


def test_other_separators():
    for separator in ("", "_", "+", "."):
        for text in texts():
            assert parameterize(text, separator) == reference_parameterize(text, separator)
