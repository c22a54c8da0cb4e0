"""All that knows a language. Each package here but `kit` is one, and has a `language()` function."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial

from pytest_xrepotest.protocols import Language


def pytest_xrepotest_languages() -> Mapping[str, Callable[[], Language]]:
    packages = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    return {name: partial(_make, name) for name in packages if name != "kit"}


def _make(name: str) -> Language:
    language: Language = importlib.import_module(f"{__name__}.{name}").language()
    return language
