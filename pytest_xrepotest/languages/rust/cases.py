"""Finds a repository's test cases, takes them out of its files, and puts chosen ones back."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from pytest_xrepotest.languages.kit.manifests import cached_per_repository, nearest_with
from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.languages.kit.syntax import Splice, body_of, field_text, spliced, text, walk
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.languages.rust.modules import Modules, modules_around, names_of
from pytest_xrepotest.protocols import Files

#: A macro does not say which of its calls made a test, so those of one module only run together.
MADE_BY_MACROS = "(macros)"
#: The tests in a macro's rule that takes nothing. A call of it would run them as they are, so it is no helper.
_IN_RULES = "(rules)"

_MARKS = r"(\w+::)*((wasm_bindgen_|async_|property_|rs|prop)?test|test_case|test_matrix|quickcheck|parameterized|bench)"
_TEST_MARK = re.compile(rf"#\[({_MARKS}[\](]|cfg_attr\(.*,{_MARKS}\)\])")
# In rstest_reuse, tests apply a template, which is a helper.
_APPLIES, _TEMPLATE = re.compile(r"#\[(\w+::)*apply\("), re.compile(r"#\[(\w+::)*template\]")
_DECLARING = {"fn", "struct", "enum", "union", "trait", "impl", "const", "static", "type", "macro_rules"}
_PIECE = re.compile(r"^// From line ([0-9]+), column ([0-9]+):\n", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    #: Its path from the file's own module.
    name: tuple[str, ...]
    start: int
    end: int


class Cases:
    """Those of a whole repository, since one file's macro makes another's tests."""

    def __init__(self, files: Files) -> None:
        self.modules = Modules(files.get)
        self.sources = {path: files.get(path, b"") for path in files if _is_own_source(files, path)}
        self._macros = _test_macros([syntax.recover(each) for each in self.sources.values() if b"macro_rules" in each])
        self._found: dict[str, list[Case]] = {}

    def of(self, path: str) -> list[Case]:
        if path not in self._found:
            self._found[path] = self._search(path)
        return self._found[path]

    def making(self, root: str, test: str, path: str, line: int) -> tuple[str, str] | None:
        """The file and the name of the case that made a test, which libtest places on a line of a file.

        None if that test is not taken out, or cannot be put back from one file.
        """
        parts, source = tuple(test.split("::")), self.sources.get(path, b"")
        in_crate = self._crates.get(root, {})
        around = [parts[:depth] for depth in range(len(parts), -1, -1)]
        functions = [in_crate[each] for each in around if each in in_crate]
        calls = [in_crate[name] for each in around if (name := (*each, MADE_BY_MACROS)) in in_crate]
        on_line = [
            (path, "::".join(case.name))
            for case in self.of(path)
            if source.count(b"\n", 0, case.start) < line <= source.count(b"\n", 0, case.end) + 1
        ]
        if functions and (functions[0] in on_line or not on_line):
            return functions[0]
        if calls and self._is_in_test_macro(source, line):
            return calls[0] if calls[0][0] == path or not on_line else None
        return next(iter(on_line), None)

    @cached_property
    def _crates(self) -> dict[str, dict[tuple[str, ...], tuple[str, str]]]:
        """By a crate's root file and a path in that crate, the file and the name of a case."""
        crates: dict[str, dict[tuple[str, ...], tuple[str, str]]] = {}
        for path in filter(self.of, self.sources):
            lineage = self.modules.lineage(path)
            named = {(*lineage.names, *case.name): (path, "::".join(case.name)) for case in self.of(path)}
            crates.setdefault(lineage.root, {}).update(named)
        return crates

    def _is_in_test_macro(self, source: bytes, line: int) -> bool:
        macros = (item for item in syntax.items(syntax.recover(source)) if item.type == "macro_definition")
        around = (item for item in macros if item.start_point.row < line <= item.end_point.row + 1)
        return any(field_text(item, "name") in self._macros for item in around)

    def _search(self, path: str) -> list[Case]:
        source = self.sources.get(path, b"")
        if not any(
            word in source
            for word in (b"test", b"bench", b"apply", b"parameterized", *(name.encode() for name in self._macros))
        ):
            return []

        def makes_only_tests(call: Node) -> bool:
            name = _macro_name(call)
            return name in self._macros and (self._macros[name] or self.modules.is_test_only(path, call))

        def is_applied(item: Node) -> bool:
            return any(map(_APPLIES.match, _marks(item))) and self.modules.is_test_only(path, item)

        return list(cases_in(syntax.recover(source), makes_only_tests, is_applied))


cases_of = cached_per_repository(Cases)


def cases_in(
    root: Node,
    makes_only_tests: Callable[[Node], bool] = lambda call: False,
    is_applied: Callable[[Node], bool] = lambda item: False,
) -> Iterator[Case]:
    """Without a test that a helper calls, which would not build without it."""
    items = list(syntax.items(root))
    tests = {item for item in items if item.type == "function_item" and (_is_marked(_marks(item)) or is_applied(item))}
    called = {
        (item.parent, name)
        for item in (items if tests else ())
        if item.type == "function_item" and item not in tests
        for name in _called(text(body_of(item)))
    }
    for item in items:
        call = item.children[0] if item.type == "expression_statement" else item
        if item in tests and (item.parent, field_text(item, "name")) not in called:
            yield _case(item, field_text(item, "name"), syntax.start_with_attributes(item), item.end_byte)
        elif call.type == "macro_invocation":
            tokens = call.children[-1]
            inside = list(_written_tests(tokens))
            if makes_only_tests(call) or (inside and not _holds_more(tokens, inside)):
                after = item.next_sibling
                last = after if after and after.type == "empty_statement" else item
                yield _case(item, MADE_BY_MACROS, syntax.start_with_attributes(item), last.end_byte)
            else:
                yield from (_case(item, MADE_BY_MACROS, start, end) for start, end in inside)
        elif item.type == "macro_definition":
            for rule in (each for each in item.children if each.type == "macro_rule"):
                if "$" not in field_text(rule, "left"):
                    yield from (_case(item, _IN_RULES, *span) for span in _written_tests(rule.children[-1]))


def without_cases(files: Files) -> dict[str, bytes]:
    cases = Cases(files)
    found = ((path, source, cases.of(path)) for path, source in cases.sources.items())
    return {path: spliced(source, blanks(source, each)) for path, source, each in found if each}


def blanks(source: bytes, cases: Collection[Case]) -> list[Splice]:
    """Every other byte keeps its place and its line."""
    return [(case.start, case.end, re.sub(rb"[^\r\n]", b" ", source[case.start : case.end])) for case in cases]


def excerpt(files: Files, path: str, names: Collection[str]) -> str:
    """The named cases and the tests that they call, each under a comment that says where it stood."""
    source, every = files[path], cases_of(files).of(path)
    chosen = [case for case in every if "::".join(case.name) in names]
    if any(case.name[-1] == MADE_BY_MACROS for case in chosen):
        chosen += [case for case in every if case.name[-1] == _IN_RULES and case not in chosen]
    for case in chosen:
        called = {(*case.name[:-1], name) for name in _called(source[case.start : case.end].decode(errors="replace"))}
        chosen += [each for each in every if each.name in called and each not in chosen]
    pieces = []
    for case in sorted(chosen, key=lambda each: each.start):
        line, column = source.count(b"\n", 0, case.start) + 1, case.start - source.rfind(b"\n", 0, case.start)
        code = source[case.start : case.end].decode(errors="replace")
        pieces.append(f"// From line {line}, column {column}:\n{' ' * (column - 1)}{code}\n")
    return "\n".join(pieces)


def restored(source: bytes, code: str) -> list[Splice]:
    """Puts an excerpt's cases back where they were taken out. A mutant moves bytes, but no line."""
    starts = [0, *(found.end() for found in re.finditer(b"\n", source))]
    fields = _PIECE.split(code)[1:]
    splices = []
    for line, column, piece in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        start, content = starts[min(int(line), len(starts)) - 1] + int(column) - 1, piece.strip().encode()
        splices.append((start, start + len(content), content))
    return splices


def _is_own_source(files: Files, path: str) -> bool:
    """Cargo refuses a vendored crate that was changed."""
    return path.endswith(".rs") and not is_vendored(path) and not nearest_with(files, path, ".cargo-checksum.json")


def _case(item: Node, name: str, start: int, end: int) -> Case:
    return Case((*names_of(modules_around(item)), name), start, end)


def _marks(item: Node) -> list[str]:
    return ["".join(mark.split()) for mark in syntax.attributes(item)]


def _is_marked(marks: Collection[str]) -> bool:
    return any(map(_TEST_MARK.match, marks)) and not any(map(_TEMPLATE.match, marks))


def _called(code: str) -> list[str]:
    return re.findall(r"(?<![\w.:])(?<!fn )(\w+)\(\)", code)


def _macro_name(call: Node) -> str:
    return field_text(call, "macro").rpartition("::")[2]


def _written_tests(tokens: Node) -> Iterator[tuple[int, int]]:
    """The bytes of each test function among a macro's tokens, which the grammar leaves unparsed."""
    for group in (node for node in walk(tokens) if node.type in ("token_tree", "token_repetition")):
        marks: list[Node] = []
        is_function = False
        for token in group.children:
            before = token.prev_sibling
            if token.type == "token_tree" and before and before.type == "#" and not is_function:
                marks += [before, token]
            elif token.type == "fn":
                is_function = True
            elif token.type == ";" or (token.type == "token_tree" and token.children[0].type == "{"):
                if is_function and _is_marked(["#" + "".join(text(mark).split()) for mark in marks[1::2]]):
                    yield marks[0].start_byte, token.end_byte
                marks, is_function = [], False


def _holds_more(tokens: Node, tests: Collection[tuple[int, int]]) -> bool:
    """Whether a call has an item beside these tests. A setting, such as proptest's, is none."""
    return any(word in (*_DECLARING, "mod", "use") for word, _ in _words_beside(tokens, tests))


def _words_beside(tokens: Node, tests: Collection[tuple[int, int]]) -> Iterator[tuple[str, Node]]:
    leaves = (node for node in walk(tokens, skip=(*syntax.COMMENTS, "string_literal")) if not node.child_count)
    return ((text(leaf), leaf) for leaf in leaves if not any(start <= leaf.start_byte < end for start, end in tests))


def _test_macros(roots: list[Node]) -> dict[str, bool]:
    """The macros that make tests and no other item outside a module of their own, and whether not even there."""
    bodies: dict[str, list[Node]] = {}
    for item in (item for root in roots for item in syntax.items(root) if item.type == "macro_definition"):
        rules = (each.children[-1] for each in item.children if each.type == "macro_rule")
        bodies.setdefault(field_text(item, "name"), []).extend(rules)
    found = {"quickcheck": True}
    waiting = {name: rules for name, rules in bodies.items() if name not in found}
    while makers := [name for name, rules in waiting.items() if any(_makes_tests(rule, found) for rule in rules)]:
        for name in makers:
            others = [leaf for rule in waiting.pop(name) for leaf in _other_items(rule, {name, *found})]
            if all(map(_is_in_module, others)):
                found[name] = not others
    return found


def _makes_tests(rule: Node, known: Collection[str]) -> bool:
    return any(_written_tests(rule)) or any(name in known for name in re.findall(r"(\w+)\s*!", text(rule)))


def _other_items(rule: Node, known: Collection[str]) -> Iterator[Node]:
    """What declares something beside a rule's tests. An unknown macro may."""
    for word, leaf in _words_beside(rule, list(_written_tests(rule))):
        is_call = leaf.type == "identifier" and text(leaf.next_sibling) == "!"
        if word in _DECLARING or (is_call and word not in (*known, "paste", "proptest")):
            yield leaf


def _is_in_module(leaf: Node) -> bool:
    group = leaf.parent
    while group and group.type != "macro_rule":
        name = group.prev_sibling
        if name and name.prev_sibling and name.prev_sibling.type == "mod":
            return True
        group = group.parent
    return False
