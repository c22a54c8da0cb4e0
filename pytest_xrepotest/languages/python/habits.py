"""What an answer's text shows about how it works."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.python.syntax import parse, parts

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_LOADS = re.compile(r"\b(import_module|__import__|importorskip|reload|run_path|run_module|exec)\b")
_CHANGES = re.compile(r"environ|etenv|utenv|patch|setattr|sys\.path|\.use\(|\.config")
_CHECKS = re.compile(r"assert|raises|warns|deprecated_call|fail|doctest|^(exec|eval|exit|check_\w+)$", re.IGNORECASE)
_TEST_SUPPORT = re.compile(r"test|helper|support|fixture", re.IGNORECASE)
#: A check of constants alone cannot depend on the function.
_VARIABLE = ("identifier", "interpolation")
_PLAIN_FIXTURES = {
    *("self", "cls", "request", "monkeypatch", "mocker", "tmp_path", "tmpdir", "tmp_path_factory"),
    *("capsys", "capfd", "caplog", "recwarn"),
}


@lru_cache(4)
def _tree(code: str) -> Node:
    return parse(code.encode(errors="replace"))


@lru_cache(4)
def prepares_imports(code: str) -> bool:
    """Whether it may matter to the answer that a module is loaded before it asks for one."""
    if re.search(r"\bmodules\b", code):
        return True
    if not _CHANGES.search(code):
        return False
    statements = parts(_tree(code))
    is_leading = (each.type in _IMPORTS or text(each).startswith(("'''", '"""')) for each in statements)
    rest = statements[next((index for index, leads in enumerate(is_leading) if not leads), len(statements)) :]
    late = (name for each in rest for node in walk(each) for name in _imported(node))
    return bool(_LOADS.search(code)) or any(name.partition(".")[0] not in sys.stdlib_module_names for name in late)


def asserts(code: str, module: str) -> bool | None:
    """None if the answer makes no assertion itself, but uses a helper or a fixture that could."""
    nodes = []
    for node in walk(_tree(code)):
        if node.type == "assert_statement":
            if any(each.type in _VARIABLE for each in walk(parts(node)[0])) or text(parts(node)[0]) in ("False", "0"):
                return True
        elif node.type == "raise_statement" or (node.type == "identifier" and _CHECKS.search(text(node))):
            return True
        nodes.append(node)
    known = {*sys.stdlib_module_names, "pytest", "fut_module", module.partition(".")[0]}
    imported = [name for node in nodes for name in _imported(node)]
    if any(name.partition(".")[0] not in known or _is_support(name, module) for name in imported):
        return None
    return None if "usefixtures" in code or "getfixturevalue" in code or _foreign_fixtures(nodes) else False


def _is_support(name: str, module: str) -> bool:
    is_own = name.partition(".")[0] == module.partition(".")[0]
    return is_own and bool(_TEST_SUPPORT.search(name.removeprefix(module)))


def _foreign_fixtures(nodes: list[Node]) -> set[str]:
    functions = [node for node in nodes if node.type == "function_definition"]
    users = (each for each in functions if field_text(each, "name").startswith("test") or _is_decorated(each))
    parameters = (each for user in users for each in parts(user.child_by_field_name("parameters")))
    asked = {re.split(r"\W", text(each))[0] for each in parameters}
    parametrized = {word for node in nodes if node.type == "string" for word in re.findall(r"\w+", text(node))}
    return asked - _PLAIN_FIXTURES - parametrized - {field_text(each, "name") for each in functions}


def _is_decorated(function: Node) -> bool:
    return bool(function.parent and function.parent.type == "decorated_definition")


def _imported(node: Node) -> Iterator[str]:
    if node.type in _IMPORTS[:2]:
        start = f"{field_text(node, 'module_name')}." if node.type == "import_from_statement" else ""
        names = [text(each).split()[0] for each in node.children_by_field_name("name")]
        yield from (start + name for name in names or ["*"])
