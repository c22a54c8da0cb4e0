from kiln import stage


def test_drying():
    assert stage(5) == "drying"


class TestStages:
    def test_glaze(self):
        assert stage(1200) == "glaze"
