from cachetools.keys import typedkey


def test_ends_with_the_types():
    assert typedkey(1, "a") == (1, "a", int, str)
    assert typedkey(b=1.0, a=1)[-2:] == (int, float)


def test_tells_equal_values_of_two_types_apart():
    assert len({typedkey(1), typedkey(1.0), typedkey(x=1), typedkey(x=1.0), typedkey(x=1)}) == 4
