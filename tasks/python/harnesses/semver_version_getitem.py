import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_indexes_and_slices():
    bounds = (None, -1, 0, 1, 3, 4, 6)
    indexes = [*range(-2, 7), *itertools.starmap(slice, itertools.product(bounds, bounds, (None, 2)))]
    for text, index in itertools.product(("0.2.0", "1.2.3-rc.1", "1.2.3+b", "1.2.3-rc.1+b"), indexes):
        new, old = Version.parse(text), reference_Version.parse(text)
        assert outcome(new.__getitem__, index) == outcome(old.__getitem__, index), (text, index)
