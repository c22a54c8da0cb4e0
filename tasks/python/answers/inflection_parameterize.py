import pytest
from inflection import parameterize


@pytest.mark.parametrize(
    ("text", "separator", "slug"),
    [
        ("Two  Words", "-", "two-words"),
        ("Café au lait!", "-", "cafe-au-lait"),
        ("--a---b--", "-", "a-b"),
        ("!a . b!", ".", "a.b"),
        ("A b_c", "", "ab_c"),
    ],
)
def test_results(text, separator, slug):
    assert parameterize(text, separator) == slug
