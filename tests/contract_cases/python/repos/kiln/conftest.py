import pytest


@pytest.fixture
def degrees():
    raise RuntimeError("an answer's own fixture or parameter of this name wins")
