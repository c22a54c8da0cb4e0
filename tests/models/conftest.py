from types import SimpleNamespace

import pytest

from pytest_xrepotest import Prompt
from pytest_xrepotest.models import endpoint as endpoint_module
from pytest_xrepotest.settings import Settings

KEY = "sk-loopback-0123456789abcdef"


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not taken."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    slept = []
    monkeypatch.setattr(endpoint_module, "time", SimpleNamespace(sleep=slept.append))
    return slept


@pytest.fixture
def model(endpoint, waits):
    return lambda **more: endpoint_module.EndpointModel(Settings(**{"model": "tiny", "api_base": endpoint.url, **more}))


def ask(model, text="Test it."):
    return model.answer(None, Prompt(system="Be brief.", user=text), 0)
