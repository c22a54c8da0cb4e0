import pytest
from toolz import diff


def test_yields_the_places_that_differ():
    assert list(diff([1, 2, 3], [1, 5, 3, 4])) == [(2, 5)]
    assert list(diff([[1, 2], [1, 2], [1, 3]])) == [(2, 2, 3)]


def test_pads_with_a_default():
    assert list(diff([1], [1, 4], default=0)) == [(0, 4)]


def test_compares_by_a_key():
    assert list(diff("ab", "AC", key=str.lower)) == [("b", "C")]


def test_needs_two_sequences():
    with pytest.raises(TypeError, match="Too few"):
        list(diff("ab"))
