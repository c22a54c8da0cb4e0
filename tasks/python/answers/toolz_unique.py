from toolz import unique


def test_keeps_the_first_of_each():
    assert list(unique([3, 1, 3, 2, 1])) == [3, 1, 2]


def test_compares_by_a_key():
    assert list(unique(["ab", "c", "de", "fgh"], key=len)) == ["ab", "c", "fgh"]
