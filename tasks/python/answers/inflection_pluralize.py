import pytest
from inflection import pluralize


@pytest.mark.parametrize(
    ("word", "plural"),
    [
        ("", ""),
        ("Rice", "Rice"),
        ("cup", "cups"),
        ("box", "boxes"),
        ("city", "cities"),
        ("person", "people"),
    ],
)
def test_results(word, plural):
    assert pluralize(word) == plural
