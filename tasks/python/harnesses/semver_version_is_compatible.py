import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


PARTS = list(itertools.product((0, 1, 2), (0, 1), (0, 5), (None, "rc.1"), (None, "b")))


def test_every_pair():
    for left, right in itertools.product(PARTS, repeat=2):
        new = Version(*left).is_compatible(Version(*right))
        assert new == reference_Version(*left).is_compatible(reference_Version(*right)), (left, right)


def test_other_types():
    for other in ("1.0.0", (1, 0, 0), None):
        assert outcome(Version(1).is_compatible, other) == outcome(reference_Version(1).is_compatible, other)
