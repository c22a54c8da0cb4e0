import warnings

import pytest

warnings.warn("as a newer dependency would", DeprecationWarning)


@pytest.fixture
def grain():
    return "rye"
