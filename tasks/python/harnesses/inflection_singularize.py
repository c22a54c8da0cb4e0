from fut_module import reference_singularize, singularize

WORDS = """
post quizzes oxen mice matrices vertices indices box church queries hives wives halves analyses data tomato
bus alias status octopi axes crises people men children movie shoe news series species jeans sheep fish
database
"""


def test_words_and_their_plurals():
    for word in WORDS.split():
        for form in (word, f"{word}s", f"{word}es"):
            for spelling in (form, form.title(), f"sub{form}", f"old {form}", f"{form} shops"):
                assert singularize(spelling) == reference_singularize(spelling)


def test_nothing():
    assert singularize("") == reference_singularize("")
