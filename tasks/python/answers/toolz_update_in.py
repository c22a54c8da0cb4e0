from toolz import update_in


def test_changes_a_copy():
    old = {"a": {"b": 1, "c": 2}, "d": 3}
    assert update_in(old, ["a", "b"], str) == {"a": {"b": "1", "c": 2}, "d": 3}
    assert old["a"]["b"] == 1


def test_makes_missing_levels_from_the_default():
    assert update_in({"b": 5}, ["a", "b"], str, default=0) == {"b": 5, "a": {"b": "0"}}
