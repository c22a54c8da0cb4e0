import itertools

from fut_module import Version, reference_Version


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Exception as error:
        return type(error)


def test_each_operator():
    operators = ("", "<", ">", "<=", ">=", "==", "!=", "=", "~", " ")
    targets = ("0.1.0", "1.2.3", "1.2.3-rc.1", "9.0.0", "1.2", "")
    for own, operator, target in itertools.product(("1.2.3", "0.1.0-a"), operators, targets):
        new, old = Version.parse(own), reference_Version.parse(own)
        assert outcome(new.match, operator + target) == outcome(old.match, operator + target)
