from collections import OrderedDict

from toolz import merge_with


def test_combines_the_values_of_each_key():
    assert merge_with(sum, {"a": 1, "b": 2}, {"a": 10}) == {"a": 11, "b": 2}


def test_takes_one_mapping_or_a_list_of_them():
    assert merge_with(tuple, {"a": 1}) == {"a": (1,)}
    assert merge_with(tuple, [{"a": 1}, {"a": 2}]) == {"a": (1, 2)}


def test_uses_the_factory():
    assert type(merge_with(sum, {"a": 1}, factory=OrderedDict)) is OrderedDict
