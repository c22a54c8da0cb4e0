"""The focal function with all its mutants in it, to check them or to run them after one build."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.go.syntax import parameter_names, statements_in
from pytest_xrepotest.languages.kit.syntax import Splice, body_of, parts, spliced, text, walk
from pytest_xrepotest.protocols import Focal, Mutant

_ERROR = re.compile(r"xrepotest-(\w+)\.go:\d+")
#: Stands for the one error that `with_copies` makes on purpose.
TYPES_CHECKED = "end"


def with_copies(focal: Focal, mutants: Sequence[Mutant]) -> bytes:
    """The file, then each mutant as a function named `_`, whose errors are reported under the mutant's id.

    A type error at the end spares the code generation, and shows that no syntax error stopped the type check.
    """
    pieces = [focal.source]
    for mutant in mutants:
        node = mutant.focal.function.node
        name = node.child_by_field_name("name") or node
        copy = spliced(mutant.focal.source, [(name.start_byte, name.end_byte, "_")], node.start_byte, node.end_byte)
        pieces += [f"//line xrepotest-{mutant.id}.go:1".encode(), copy]
    return b"\n".join([*pieces, f'//line xrepotest-{TYPES_CHECKED}.go:1\nvar _ int = ""\n'.encode()])


def refused(compiler_output: str) -> set[str]:
    return set(_ERROR.findall(compiler_output))


def with_switch(focal: Focal, mutants: Sequence[Mutant], probe: str) -> str:
    """The function, with a copy of its body for each mutant.

    The copies are not functions of their own, since `recover` and `runtime.Caller` would notice the extra call.
    """
    cases = [(f'case "{mutant.id}"', mutant.focal) for mutant in mutants]
    arms = (
        f"{case}: {_copy_of_body(version, probe, f'{probe}Copy{number}')}\n"
        for number, (case, version) in enumerate([*cases, ("default", focal)])
    )
    node = focal.function.node
    signature = focal.source[node.start_byte : body_of(node).start_byte].decode(errors="replace")
    return f"{signature}{{ {probe}.Step(); switch {probe}.Mutant {{\n{''.join(arms)}}}{_position(node, end=True)}}}"


def _copy_of_body(version: Focal, probe: str, prefix: str) -> str:
    function = version.function.node
    body = body_of(function)
    splices = list(_keep_parameters(function, prefix))
    for node in walk(body):
        if node.type == "for_statement":
            inside = body_of(node).start_byte + 1
            splices.append((inside, inside, f"{probe}.Step();"))
        elif node.type == "goto_statement":
            splices.append((node.start_byte, node.start_byte, f"{probe}.Step();"))
        elif node.type == "label_name" and text(node) != "_":
            # Labels are in scope throughout a function.
            splices.append((node.start_byte, node.end_byte, prefix + text(node)))
    copy = spliced(version.source, splices, body.start_byte, body.end_byte)
    return _position(body) + copy.decode(errors="replace")


def _keep_parameters(function: Node, prefix: str) -> Iterator[Splice]:
    """At the top of a body, `n, err := f()` assigns to a result named `err`. In a copy it would declare another."""
    parameters = parameter_names(function, "receiver", "parameters", "result")
    for statement in statements_in(body_of(function)):
        if statement.type == "short_var_declaration":
            for name in parts(statement.child_by_field_name("left")):
                if text(name) in parameters:
                    stand_in = f"{prefix}At{name.start_byte}"
                    yield statement.start_byte, statement.start_byte, f"{stand_in} := {text(name)};"
                    yield name.start_byte, name.end_byte, stand_in
                    yield statement.end_byte, statement.end_byte, f"; {text(name)} = {stand_in}"


def _position(node: Node, *, end: bool = False) -> str:
    """A directive that gives what follows its line in the original file."""
    return f"/*line :{(node.end_point if end else node.start_point).row + 1}:1*/"
