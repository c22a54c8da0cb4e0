import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


TEXTS = [start + end for start in ("1.2.3", "1.10.0", "0.9.9") for end in ("", "-rc.1", "-rc.10", "-1", "+b1", "-a+b")]


def forms(kind, text):
    version = kind.parse(text)
    return [version, text, text.encode(), version.to_dict(), version.to_tuple(), list(version.to_tuple()), 7, "x"]


def test_every_pair_in_every_form():
    for left, right in itertools.product(TEXTS, repeat=2):
        new = [outcome(Version.parse(left).compare, other) for other in forms(Version, right)]
        old = [outcome(reference_Version.parse(left).compare, other) for other in forms(reference_Version, right)]
        assert new == old, (left, right)
