"""Mends pytest's JUnit writer, which has no public interface, for large runs."""

import re
import secrets
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from pytest_xrepotest.store.spool import Spool, Spooled

#: The file of a run with no more cases than this is all pytest's own work.
CASES_IN_MEMORY = 100


def junit_writer(config: pytest.Config) -> Any:
    return next((each for each in config.pluginmanager.get_plugins() if type(each).__name__ == "LogXML"), None)


class JunitPlugin:
    """The writer holds every case, and then the whole file several times over. Ours hold a mark in a case's place."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer
        self._mark = secrets.token_hex(8)
        self._spool = Spool()
        self._cases: list[Spooled[str]] = []
        self._seen = CASES_IN_MEMORY
        self._unfinished: list[Any] = []

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        new = self._writer.node_reporters_ordered[self._seen :]
        self._seen += len(new)
        waiting, self._unfinished = [*self._unfinished, *new], []
        for case in waiting:
            # A finished case has nothing left but a function that gives its element.
            if "to_xml" in vars(case):
                mark = ElementTree.Comment(f"{self._mark} {len(self._cases)}")
                self._cases.append(self._spool.put(ElementTree.tostring(case.to_xml(), encoding="unicode")))
                case.to_xml = lambda mark=mark: mark
            else:
                self._unfinished.append(case)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        yield
        if self._cases:
            path = Path(self._writer.logfile)
            parts = self._filled(path.read_text(encoding="utf-8"))
            with path.open("w", encoding="utf-8") as file:
                file.writelines(parts)

    def _filled(self, marked: str) -> Iterator[str]:
        for at, part in enumerate(re.split(rf"<!--{self._mark} (\d+)-->", marked)):
            yield self._cases[int(part)].get() if at % 2 else part
