"""Tells tests, helpers and prose apart in a reply."""

import re

from tree_sitter import Node

from pytest_xrepotest.languages.julia.syntax import as_function, macro_name, parse
from pytest_xrepotest.languages.kit.syntax import name_below_call, parts, text, walk

CODE_START = re.compile(
    r"""\s*(
        (using|import)\ +\.*[A-Z][\w.]*\s*($|[:,;#]|as\ )
        | (Test\.)?@test(set|_\w+)?(\(|\ +(["(\[!\d-]|[\w.]+[(\[{]|.*(=|≈|\ isa\ |\ begin\s*$|\w\()))
        | include\(
        | for\ +(\w+|\(.*\))\ +(in|=|∈)\ +([\d(\[]|\w+(\s*$|[(:]))
        | function\ +[\w.!]+\(
        | ((mutable\ )?struct|module|abstract\ type)\ +[A-Z]\w*\s*($|[{<;]|end\b)
        | const\ +\w+\s*=
        | [\w!]+(\(.*\))?\ =\ \S
    )""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"#=.*?=#|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_TEST_MACRO = re.compile(r"@(Test\.)?test(set|_\w+)?\b")
_DECLARATIONS = (
    "using_statement",
    "import_statement",
    "const_statement",
    "module_definition",
    "struct_definition",
    "abstract_definition",
    "primitive_definition",
    "function_definition",
    "macro_definition",
)
_CALLS = ("call_expression", "broadcast_call_expression", "macrocall_expression")


def opens_code(line: str) -> bool:
    if CODE_START.match(line):
        return True
    # A whole call on a line of its own. Prose parses as several things, or gives a macro many arguments.
    if not re.match(r"@\w|(?!Pkg\.)[\w.!]+\(", line) or (root := parse(line.encode())).has_error:
        return False
    statements = parts(root)
    return len(statements) == 1 and (line[0] != "@" or len(parts(parts(statements[0])[-1])) == 1)


def defines_tests(block: str) -> bool:
    # A transcript of the REPL shows tests, but is not code.
    if block.lstrip().startswith("julia>"):
        return False
    root = parse(block.encode())
    if root.has_error:
        return _TEST_MACRO.search(_COMMENT.sub("", block)) is not None
    return any(_TEST_MACRO.fullmatch(f"@{macro_name(node)}") for node in walk(root))


def calls_by_name(code: str, name: str) -> bool:
    root = parse(code.encode())
    return name_below_call(
        root, name.removeprefix("Base."), calls=_CALLS, identifiers=("identifier", "field_expression")
    )


def is_declaration(node: Node) -> bool:
    if node.type == "macrocall_expression":
        arguments = parts(parts(node)[-1])
        return macro_name(node) == "enum" or any(each.type in _DECLARATIONS or as_function(each) for each in arguments)
    if node.type == "call_expression":
        # Including a file of tests is how a reply says to run them.
        return text(node).startswith("include(") and "src" in text(node)
    # An assignment is a fixture or a short method, and a string is a docstring.
    return node.type in (*_DECLARATIONS, "assignment", "string_literal")
