"""Reads a suite's JUnit XML by TestSuiteBench's rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from junitparser import Element, JUnitXml, JUnitXmlError, TestCase
from junitparser.xunit2 import RerunError, RerunFailure

from pytest_xrepotest.store.digests import digest

MOST_TESTS = 100_000
_MOST_NAME_CHARACTERS = 2000
_ILLEGAL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class _Rerun(Element):
    _tag = "rerun"


class BadReport(Exception):
    """Its message completes "the report ..."."""


@dataclass(frozen=True)
class Case:
    #: `passed`, `failure`, `error`, `skipped` or `system_error`.
    status: str
    message: str


def cases_in(report: bytes) -> dict[str, Case]:
    """The report's tests by name. Where two have the same name, the later one counts."""
    # Entities can make a small file fill the memory.
    if b"<!ENTITY" in report.replace(b"\0", b""):
        raise BadReport("declares entities")
    try:
        cases = dict(_cases(_parsed(report)))
    except (SyntaxError, JUnitXmlError, LookupError, ValueError, RecursionError) as error:
        raise BadReport(f"is not JUnit XML: {error}") from error
    if len(cases) > MOST_TESTS:
        raise BadReport(f"has over {MOST_TESTS:,} tests")
    return cases


def _parsed(report: bytes) -> JUnitXml:
    try:
        return JUnitXml.fromstring(report)
    except SyntaxError:
        # A tool's raw output often ends up in a failure's text.
        spelled = _ILLEGAL.sub(lambda found: b"\\x%02x" % found[0][0], report.strip())
        return JUnitXml.fromstring(spelled.decode(errors="backslashreplace").encode())


def _cases(report: JUnitXml) -> Iterator[tuple[str, Case]]:
    """Node's test runner puts cases straight below the root."""
    for case in chain(_children(report, TestCase), *report):
        if not any(_children(case, kind) for kind in (_Rerun, RerunFailure, RerunError)):
            kinds = {type(result).__name__.lower() for result in case.result}
            status = "system_error" if len(kinds) > 1 else "".join(kinds) or "passed"
            said = " ".join(result.message or result.text or "" for result in case.result)
            yield _name(case), Case(status, said[:1000])


def _children(parent: Any, kind: type[Element]) -> list[Any]:
    return list(parent.iterchildren(kind))


def _name(case: TestCase) -> str:
    name = ".".join(filter(None, (case.classname, case.name)))
    if len(name) > _MOST_NAME_CHARACTERS:
        return f"{name[:_MOST_NAME_CHARACTERS]}... {digest(name)[:12]}"
    return name
