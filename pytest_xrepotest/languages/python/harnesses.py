"""Rewrites the tests that R2E stored, so that they need none of what its server did to them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import spliced, text
from pytest_xrepotest.languages.python import answers, syntax
from pytest_xrepotest.languages.python.candidates import statements_in

# R2E runs tests in a copy of the module's namespace.
_NAMESPACE = """import fut_module

globals().update({name: value for name, value in vars(fut_module).items() if not name.startswith("__")})"""
_PLACEHOLDER = re.compile(r"\b(your|original)_module\.")


def standing_alone(suites: Sequence[str], name: str) -> str:
    """`name` is that of the function, or of the method's class."""
    kept = [
        _without_stand_ins(_PLACEHOLDER.sub("fut_module.", suite), name, index) for index, suite in enumerate(suites)
    ]
    return answers.join([_NAMESPACE, *kept]) + "\n"


def _without_stand_ins(suite: str, name: str, index: int) -> str:
    source = suite.encode()
    changes = ((node, _replacement(node, {name, f"reference_{name}"})) for node in syntax.parts(syntax.parse(source)))
    source = spliced(source, ((*node.byte_range, new) for node, new in changes if new is not None))
    # Each of a function's suites tends to give its class the same name.
    classes = re.findall(r"(?m)^class (\w+)\(.*TestCase", suite) if index else ()
    return re.sub(rf"\b({'|'.join(classes)})\b", rf"\1_{index}", source.decode()) if classes else source.decode()


def _replacement(node: Node, names: set[str]) -> str | None:
    if node.type == "import_from_statement":
        imports = [each.at("") for each in statements_in(node)]
        mended = [_from_fut_module(each, names) for each in imports]
        return "\n".join(mended) if mended != imports else None
    is_redefinition = (
        syntax.definition_in(node).type.endswith("_definition") and next(statements_in(node)).binds & names
    )
    return "" if is_redefinition or text(node).startswith("unittest.main(") else None


def _from_fut_module(statement: str, names: set[str]) -> str:
    imported = statement.partition(" import ")[2]
    return f"from fut_module import {imported}" if imported.split()[0] in names else statement
