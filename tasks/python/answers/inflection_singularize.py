import pytest
from inflection import singularize


@pytest.mark.parametrize(
    ("word", "singular"),
    [
        ("series", "series"),
        ("Old Jeans", "Old Jeans"),
        ("cups", "cup"),
        ("boxes", "box"),
        ("people", "person"),
        ("cup", "cup"),
    ],
)
def test_results(word, singular):
    assert singularize(word) == singular
