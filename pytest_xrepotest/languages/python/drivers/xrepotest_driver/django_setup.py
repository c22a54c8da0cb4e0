"""Sets Django up as the project's own runner does, where nothing in its pytest set-up would."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from .job import Job

VARIABLE = "DJANGO_SETTINGS_MODULE"
#: Those that run tests come first, since they may name settings of their own.
_RUNNERS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tox.ini", "noxfile.py", "Makefile", "manage.py")
_USUAL = ("tests.settings", "tests.test_settings", "test_settings")
_NAMES_SETTINGS = re.compile(rf"""(?:{VARIABLE}["'\]]*\s*[,=]\s*|--settings[= ])["']?([\w.]+)""")
_CONFIGURES = re.compile(rf"{VARIABLE}|settings\.configure\(|django\.setup\(")


class DjangoSetup:
    """A pytest plugin."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._is_ours = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> None:
        if importlib.util.find_spec("django") is None or getattr(early_config.known_args_namespace, "ds", None):
            return
        with suppress(ValueError):
            if early_config.getini(VARIABLE):
                return
        if self._job.support != "settings" and any(_CONFIGURES.search(_text(each)) for each in self._conftests()):
            return
        if VARIABLE not in os.environ and (found := next(self._settings(), None)):
            os.environ[VARIABLE] = found[1]
            sys.path += [each for each in [str(found[0])] if each not in sys.path]
        self._is_ours = VARIABLE in os.environ
        if self._is_ours and not early_config.pluginmanager.has_plugin("django"):
            importlib.import_module("django").setup()

    def pytest_configure(self, config: pytest.Config) -> None:
        if self._is_ours:
            config.addinivalue_line("python_files", "test*.py")

    def _conftests(self) -> Iterator[Path]:
        if self._job.answer:
            return (folder / "conftest.py" for folder in Path(self._job.answer).parents)
        return Path().rglob("conftest.py")

    def _settings(self) -> Iterator[tuple[Path, str]]:
        """Each with the folder that it is imported from."""
        root = Path.cwd()
        folders = list(dict.fromkeys([root, *map(Path, self._job.import_folders)]))
        runners = [*(folder / name for folder in folders for name in _RUNNERS), *sorted(root.glob("*/manage.py"))]
        named = [(runner.parent, name) for runner in runners for name in _NAMES_SETTINGS.findall(_text(runner))]
        for beside, name in [*named, *((root, name) for name in _USUAL)]:
            for folder in (*folders, beside, root / "tests"):
                module = folder.joinpath(*name.split("."))
                text = _text(Path(f"{module}.py")) or _text(module / "__init__.py")
                # The tests of a module called `settings` have one of the usual names too.
                if text and (name not in _USUAL or re.search(r"INSTALLED_APPS|SECRET_KEY|import \*", text)):
                    yield folder, name


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
