"""Reads the JUnit files of any framework."""

from collections.abc import Iterator
from xml.etree import ElementTree

from pytest_xrepotest.protocols import Status


def junit_results(report: bytes | None) -> Iterator[tuple[str, Status]]:
    """Names are `classname::name`. A report that is missing or cut short gives nothing."""
    try:
        cases = ElementTree.fromstring(report or b"").iter("testcase")
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    for case in cases:
        marks = {child.tag for child in case}
        name = "::".join(filter(None, (case.get("classname"), case.get("name"))))
        yield name, "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"
