from fut_module import pluralize, reference_pluralize

WORDS = """
post quiz ox oxen mouse mice matrix vertex index box church dish class query day hive wife half leaf analysis
analyses datum data buffalo tomato bus alias status octopus octopi virus axis testis person people man men
child children move movie shoe news series sheep fish rice money information equipment species jeans s x
"""


def test_words_in_each_case():
    for word in WORDS.split():
        for spelling in (word, word.title(), word.upper(), f"big_{word}", f"old {word}"):
            assert pluralize(spelling) == reference_pluralize(spelling)


def test_nothing():
    assert pluralize("") == reference_pluralize("")
