"""Puts calls to the probe into test files. A call inside a test, unlike one around it, adds no frame to its stack."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template

from tree_sitter import Node

from pytest_xrepotest.languages.go.cases import is_main, is_test_function
from pytest_xrepotest.languages.go.sources import Declared, Source
from pytest_xrepotest.languages.go.syntax import package_clause
from pytest_xrepotest.languages.kit.syntax import Splice, field_text, parts, spliced, text

MAIN_FILE = "xrepotest_test.go"
_TEMPLATE = Path(__file__).with_name("drivers") / "main.go.in"


@dataclass(frozen=True)
class Probe:
    #: The name that it is imported under. It is random, so that no answer can call the probe or clash with it.
    name: str
    import_path: str

    def imported(self, root: Node, *, is_used: bool = True) -> Splice:
        clause = package_clause(root)
        end = clause.end_byte if clause else 0
        return end, end, f"; import {self.name if is_used else '_'} {json.dumps(self.import_path)}"

    def in_files(self, files: Mapping[str, Source], package: str) -> dict[str, bytes]:
        """All the test files of a binary, and one with a TestMain unless they have one."""
        declared = [each for source in files.values() for each in source.declarations]
        tests = [json.dumps(each.names[0], ensure_ascii=False) for each in declared if _is_watchable(each)]
        watched = {}
        for name, source in files.items():
            splices = [splice for each in source.declarations for splice in self._calls(each, tests)]
            # The probe must have the first connection to the channel, so it loads before any of the answer's code.
            if splices or (source.is_answer and source.package):
                splices.insert(0, self.imported(source.root, is_used=bool(splices)))
            watched[name] = spliced(source.content, splices)
        if not any(map(is_main, declared)):
            # An ordinary test can have the name, in the package or in its external one.
            is_taken = any("TestMain" in source.names for source in files.values() if source.package == package)
            main = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
                package=f"{package}_test" if is_taken else package,
                probe=self.name,
                probe_path=self.import_path,
                tests=", ".join(tests),
            )
            watched[MAIN_FILE] = main.encode()
        return watched

    def _calls(self, declared: Declared, tests: list[str]) -> Iterator[Splice]:
        body, parameters = declared.node.child_by_field_name("body"), declared.node.child_by_field_name("parameters")
        if body is None or not (is_main(declared) or _is_watchable(declared)):
            return
        parameter = parts(parameters)[0]
        name = parameter.child_by_field_name("name")
        argument = text(name)
        if argument in ("", "_"):
            argument = f"{self.name}Argument"
            yield parameter.start_byte, name.end_byte if name else parameter.start_byte, f"{argument} "
        if is_main(declared):
            call = f"defer {self.name}.Main({', '.join([argument, *tests])})();"
        else:
            call = f"{self.name}.Watch({argument}, {json.dumps(declared.names[0], ensure_ascii=False)});"
        yield body.start_byte + 1, body.start_byte + 1, call


def _is_watchable(declared: Declared) -> bool:
    """Go refuses a test with another signature, in words that should be its own."""
    if not is_test_function(declared) or not declared.node.child_by_field_name("body"):
        return False
    parameters = parts(declared.node.child_by_field_name("parameters"))
    return len(parameters) == 1 and bool(re.fullmatch(r"\*\s*(\w+\.)?[TF]", field_text(parameters[0], "type")))
