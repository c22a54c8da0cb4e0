import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def following(kind, text, *arguments):
    return outcome(lambda: kind.parse(text).next_version(*arguments).to_tuple())


def test_each_part():
    parts = ("major", "minor", "patch", "prerelease", "build", "")
    starts, ends = ("1.0.0", "1.2.0", "1.0.3", "1.2.3"), ("", "-rc.1", "+b", "-a.9+b")
    for start, end, part, token in itertools.product(starts, ends, parts, ((), ("dev",))):
        assert following(Version, start + end, part, *token) == following(reference_Version, start + end, part, *token)
