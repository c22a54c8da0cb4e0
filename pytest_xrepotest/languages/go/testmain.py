"""The main package of a test binary, which the go command would generate."""

import json
import re
from collections.abc import Mapping
from string import Template

from pytest_xrepotest.languages.go.cases import is_main
from pytest_xrepotest.languages.go.command import DRIVERS
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.kit.syntax import field_text

_TEMPLATE = Template((DRIVERS / "testmain.go.in").read_text(encoding="utf-8"))
_KIND = re.compile(r"(Test|Benchmark|Fuzz|Example)(.?)")
_ONE_POINTER = re.compile(r"\(\s*(?:\w+\s*)?\*\s*(?:\w+\.)?([TBM])\s*\)")


def main_package(packages: Mapping[str, Mapping[str, Source]], testdeps: str) -> bytes | None:
    """`packages` has the test files of each import path, the package under test first.

    None where the go command has to decide: for examples, fuzz tests, and signatures that it may refuse.
    """
    listed: dict[str, list[str]] = {"T": [], "B": [], "M": []}
    imports = [json.dumps(testdeps)]
    for number, (path, files) in enumerate(packages.items()):
        alias = "_"
        for declared in (each for name in sorted(files) for each in files[name].declarations):
            name = field_text(declared.node, "name") if declared.node.type == "function_declaration" else ""
            if not (kind := _KIND.match(name)) or kind[2].islower():
                continue
            takes = _ONE_POINTER.fullmatch(field_text(declared.node, "parameters"))
            if (
                not takes
                or takes[1] != ("M" if is_main(declared) else kind[1][0])
                or field_text(declared.node, "result")
            ):
                return None
            alias = f"package{number}"
            listed[takes[1]].append(f"{alias}.{name}" if takes[1] == "M" else f'{{"{name}", {alias}.{name}}}')
        imports.append(f"{alias} {json.dumps(path)}")
    if len(listed["M"]) != 1:
        return None
    return _TEMPLATE.substitute(
        imports="; ".join(imports),
        tests=", ".join(listed["T"]),
        benchmarks=", ".join(listed["B"]),
        import_path=json.dumps(next(iter(packages))),
        test_main=listed["M"][0],
    ).encode()
