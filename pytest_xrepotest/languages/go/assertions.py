"""Tells from its syntax that a test makes no assertion. The testing package does not count them."""

import re
from collections.abc import Collection

from pytest_xrepotest.languages.go.answers import split_files
from pytest_xrepotest.languages.go.modules import is_standard
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.kit.syntax import field_text, text, walk

_WAYS_TO_FAIL = re.compile(r"(Error|Fatal|Panic)(f|ln)?|Fail(Now)?|panic|Exit|Goexit|[Mm]ust\w*")
_EXPECTED_OUTPUT = re.compile(r"(?i)(//|/\*)\s*(unordered )?output:")
_TEST_TYPE = re.compile(r"\*?(\w+\.)?(T|F|TB)")


def may_assert(code: str, import_path: str, helpers: Collection[str]) -> bool:
    """`helpers` are the names that the repository's test files declare."""
    for source in (Source(file, is_answer=True) for file in split_files(code)):
        if any(each.path != import_path and not is_standard(each.path) for each in source.imports):
            return True
        nodes = list(walk(source.root))
        names = {text(node) for node in nodes if node.type.endswith("identifier")}
        if any(map(_WAYS_TO_FAIL.fullmatch, names)) or not (names - source.names).isdisjoint(helpers):
            return True
        parameters = (node for node in nodes if node.type == "parameter_declaration")
        tests = {field_text(node, "name") for node in parameters if _TEST_TYPE.fullmatch(field_text(node, "type"))}
        # Whatever is handed the test can fail it.
        holders = (node.parent for node in nodes if node.type == "identifier" and text(node) in tests)
        if any(each and each.type not in ("selector_expression", "parameter_declaration") for each in holders):
            return True
    return bool(_EXPECTED_OUTPUT.search(code))
