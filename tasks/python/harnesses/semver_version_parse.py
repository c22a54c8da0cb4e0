import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def parsed(kind, *arguments):
    return outcome(lambda: (type(version := kind.parse(*arguments)) is kind, version.to_tuple()))


def test_texts_and_bytes():
    starts = ("1", "0.4", "1.2.3", "10.0.0", "01.2.3", "1.2.3.4", "v1.2.3", "")
    for start, end in itertools.product(starts, ("", "-rc.1", "+b7", "-0.x+b.1", "-01", " ")):
        for given in (start + end, (start + end).encode()):
            for more in ((), (True,), (False,)):
                assert parsed(Version, given, *more) == parsed(reference_Version, given, *more)


def test_other_types():
    for given in (None, 1, ["1.2.3"]):
        assert parsed(Version, given) == parsed(reference_Version, given)
