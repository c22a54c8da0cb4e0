"""A pytest plugin for reference tests, whose tool runs as the same user as they do.

It takes the tests' files away before the tool first runs, and signs the report with a key that the tool cannot get.
"""

from __future__ import annotations

import hmac
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pytest

_PR_SET_DUMPABLE = 4


class Hiding:
    """With xdist, the controller's plugin does this for all workers."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._hidden: dict[Path, bytes] = {}
        self._collecting = 0

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._hide(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self) -> None:
        """A worker that replaces a crashed one collects the tests again."""
        self._collecting += 1
        self.pytest_unconfigure()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Iterable[str]) -> None:
        self._collecting -= 1
        if not self._collecting:
            self._hide(ids)

    def pytest_unconfigure(self) -> None:
        while self._hidden:
            path, content = self._hidden.popitem()
            with suppress(OSError):
                path.write_bytes(content)

    def _hide(self, tests: Iterable[str]) -> None:
        for path in {self._root / test.partition("::")[0] for test in tests}:
            if path.suffix == ".py" and path.is_file():
                self._hidden[path] = path.read_bytes()
                for each in (path, *path.parent.glob(f"__pycache__/{path.stem}.*")):
                    each.unlink()


class Signing:
    """Has pytest write its report where no other process can reach it, and then passes it on."""

    def __init__(self, config: pytest.Config, key: bytes, signed: Path) -> None:
        self._key, self._signed, self._asked = key, signed, Path(config.option.xmlpath).absolute()
        self._private = tempfile.TemporaryFile()  # noqa: SIM115
        config.option.xmlpath = f"/proc/self/fd/{self._private.fileno()}"

    def pytest_unconfigure(self) -> None:
        if report := self._private.read():
            self._signed.write_bytes(hmac.digest(self._key, report, "sha256") + report)
            self._asked.parent.mkdir(parents=True, exist_ok=True)
            self._asked.write_bytes(report)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # Now no other process can read this one's memory, or open its files.
    with suppress(ImportError):
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    key = Path(os.environ["XREPOTEST_KEY"])
    if key.exists() and getattr(config.option, "xmlpath", None):
        config.pluginmanager.register(Signing(config, key.read_bytes(), Path(os.environ["XREPOTEST_SIGNED"])))
        config.pluginmanager.register(Hiding(config.rootpath))
        key.unlink()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call() -> None:
    # A test's parameters are in its name, and often hold what it expects.
    os.environ["PYTEST_CURRENT_TEST"] = ""
