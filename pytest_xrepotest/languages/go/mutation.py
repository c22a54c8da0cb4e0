"""The focal function with all its mutants in it, to check them or to run them after one build."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.go.syntax import parameter_names, statements_in
from pytest_xrepotest.languages.kit.syntax import Splice, body_of, parts, spliced, text, walk
from pytest_xrepotest.protocols import Focal, Function, Mutant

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
    """The function for a tool, with a copy of its body for each mutant, under the mutant's id."""
    copies = Copies(focal, probe)
    arms = [(f'case "{mutant.id}"', copies.of(mutant.focal.function)) for mutant in mutants]
    return copies.switch(f"{probe}.Step()", [*arms, ("default", copies.of(focal.function))])


class Copies:
    """Versions of one function's body, to go into a switch in its place.

    They are not functions of their own, since `recover` and `runtime.Caller` would notice the extra call.
    """

    def __init__(self, focal: Focal, probe: str) -> None:
        self.focal, self._probe = focal, probe
        self._made: dict[str, str] = {}

    def of(self, version: Function, *, counts_steps: bool = True) -> str:
        if version.text not in self._made:
            step = f"{self._probe}.Step();" if counts_steps else ""
            copy = _copy_of_body(version.node, step, f"{self._probe}Copy{len(self._made)}")
            self._made[version.text] = _position(body_of(self.focal.function.node)) + copy
        return self._made[version.text]

    def switch(self, first: str, arms: Iterable[tuple[str, str]]) -> str:
        """`first` is a statement, and each arm has its `case` and its copy."""
        node = self.focal.function.node
        signature = self.focal.source[node.start_byte : body_of(node).start_byte].decode(errors="replace")
        cases = "".join(f"{case}: {copy}\n" for case, copy in arms)
        return f"{signature}{{ {first}; switch {self._probe}.Mutant {{\n{cases}}}{_position(node, end=True)}}}"

    def under_keys(self, versions: Mapping[int, Function], mark: int, clean: tuple[int, Function] | None) -> str:
        """The function for a test. `clean` is the cover tool's version, which runs as if there were no others.

        The keys are random, so the order of the copies is too. No copy runs without its key.
        """
        bodies = {key: self.of(version) for key, version in versions.items()}
        first = f"{self._probe}.Step(); defer {self._probe}.Leave({mark})"
        if clean:
            bodies[clean[0]] = self.of(clean[1], counts_steps=False)
            first = f"if {self._probe}.Mutant != {clean[0]} {{ {first} }}"
        arms = [(f"case {key}", bodies[key]) for key in sorted(bodies)]
        return self.switch(first, [*arms, ("default", f"for {{ {self._probe}.Refuse() }}")])


def _copy_of_body(function: Node, step: str, prefix: str) -> str:
    body = body_of(function)
    splices = list(_keep_parameters(function, prefix))
    for node in walk(body):
        if node.type == "for_statement":
            inside = body_of(node).start_byte + 1
            splices.append((inside, inside, step))
        elif node.type == "goto_statement":
            splices.append((node.start_byte, node.start_byte, step))
        elif node.type == "label_name" and text(node) != "_":
            # Labels are in scope throughout a function.
            splices.append((node.start_byte, node.end_byte, prefix + text(node)))
    inside_body = ((start - body.start_byte, end - body.start_byte, new) for start, end, new in splices)
    return spliced(body.text or b"", inside_body).decode(errors="replace")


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
