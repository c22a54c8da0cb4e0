import pytest


@pytest.fixture(autouse=True)
def server():
    raise ConnectionError("there is no server")
