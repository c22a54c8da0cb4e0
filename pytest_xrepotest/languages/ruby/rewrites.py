"""Ruby's rewrites: other text and other bytecode for a method, with the same behaviour."""

import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.rewrites import as_difference, insert, new_name, rename, respell, wider_gaps, wrap
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, spliced, text, walk
from pytest_xrepotest.languages.ruby import operators
from pytest_xrepotest.languages.ruby.syntax import METHODS, statements
from pytest_xrepotest.protocols import Focal, Rewrite

_SEES_LOCALS = re.compile(r"\b(binding|local_variables?\w*|\w*eval)\b|\(\?[<']\w")
_OWN_SCOPES = (*METHODS, "class", "module", "singleton_class")
_BLOCKS = ("block", "do_block", "lambda")
_DECLARING = ("left_assignment_list", "destructured_left_assignment", "rest_assignment", "exception_variable")
_BLOCK_PARAMETERS = ("block_parameters", "lambda_parameters", "destructured_parameter")
#: Any expression may stand for a literal below these.
_TAKES_A_VALUE = (
    *("argument_list", "array", "assignment", "operator_assignment", "binary", "pair", "element_reference"),
    *("conditional", "pattern", "body_statement", "block_body", "then", "else", "parenthesized_statements"),
)
#: The methods that the new spellings call.
_CALLED = ("-", "-@", "reverse", "to_sym")
_FROZEN = re.compile(rb"^\s*#.*frozen[-_]string[-_]literal\s*:\s*true", re.IGNORECASE | re.MULTILINE)
_OPPOSITE = {"if": "unless", "unless": "if"}
_ATOMS = ("identifier", "constant", "instance_variable", "integer", "float", "simple_symbol", "true", "false", "nil")
#: An expression of only these declares nothing and jumps nowhere, so it may stand anywhere in the method.
_MOVABLE = (
    *_ATOMS,
    *("self", "binary", "unary", "call", "argument_list", "element_reference", "parenthesized_statements"),
    *("scope_resolution", "array", "range", "string", "string_content", "escape_sequence"),
)
_LONGEST_COPY = 80
_MOST_COPIES = 40
_IDLE_VERSIONS = 6
_OPERATORS = ("+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "<=>", "=~")
_OTHER_OPERATORS = ("!~", "&&", "||", "and", "or", "..", "...")
_BROUGHT_IN = ('""', '"mutant"', ":mutant", "nil", "true", "false")


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    body = focal.function.node.child_by_field_name("body")
    if body is None:
        return
    yield from _idle_statements(focal, body, chance)
    yield from _renamed_locals(focal, body, chance)
    for node in _free_nodes(body):
        yield from _conditions(focal, node, chance)
        if focal.function.name not in _CALLED and node.parent and node.parent.type in _TAKES_A_VALUE:
            yield from _literals(focal, node, chance)
    yield from wider_gaps(focal, chance, skip=("heredoc_body",))


def _free_nodes(body: Node) -> Iterator[Node]:
    """Leaves out patterns, which take only literals, and what `defined?` looks at."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.is_named and not (node.type == "unary" and field_text(node, "operator") == "defined?"):
            yield node
            waiting += [each for each in node.children if each != node.child_by_field_name("pattern")]


def _literals(focal: Focal, node: Node, chance: Random) -> Iterator[Rewrite]:
    spelling = text(node)
    before, after = focal.source[node.start_byte - 1 : node.start_byte], focal.source[node.end_byte : node.end_byte + 1]
    # A bracket right after a name would start its arguments, and a colon makes a string a key.
    if not before.isspace() and before not in b"([{,":
        return
    if node.type == "integer":
        yield from as_difference(node, chance)
    elif node.type == "simple_symbol" and re.fullmatch(r":\w+", spelling, re.ASCII):
        yield [respell(node, f'("{spelling[:0:-1]}".reverse.to_sym)')]
    elif node.type == "string" and after != b":" and re.fullmatch(r"""(["'])[^"'\\#\n]+\1""", spelling):
        head = re.match(rb"(\s*#.*\n)*", focal.source.removeprefix(b"\xef\xbb\xbf"))
        if spelling.isascii():
            # Unary minus gives the very object that a frozen literal is.
            yield [respell(node, f"({'-' if head and _FROZEN.search(head[0]) else ''}{spelling[::-1]}.reverse)")]


def _conditions(focal: Focal, node: Node, chance: Random) -> Iterator[Rewrite]:
    """An instance variable that nothing sets is nil, which the compiler cannot know. `!` could be any method."""
    condition = node.child_by_field_name("condition")
    if condition is None or "defined? " in text(condition):
        return
    unset, keyword = f"@{new_name(focal, chance)}", condition.prev_sibling
    has_elsif = any(each.type == "elsif" for each in node.children)
    if keyword and keyword.type in _OPPOSITE and not has_elsif and "guard" not in node.type and chance.random() < 0.5:
        yield [respell(keyword, _OPPOSITE[keyword.type]), *wrap(condition, "((", f") ? {unset} : true)")]
    elif node.type != "conditional" or not focal.source[node.start_byte - 1 : node.start_byte].isalnum():
        yield wrap(condition, "((", f") || {unset})")


def _renamed_locals(focal: Focal, body: Node, chance: Random) -> Iterator[Rewrite]:
    """Only a name whose every use is surely a local variable. The method's parameters can be seen from outside."""
    source = focal.function.text
    if _SEES_LOCALS.search(source) or _has_heredoc_outside(body):
        return
    if any(node.type in _OWN_SCOPES and node.is_named for node in walk(body)):
        return
    parameters = focal.function.node.child_by_field_name("parameters")
    uses: dict[str, list[Node]] = defaultdict(list)
    scopes: dict[str, list[Node]] = defaultdict(list)
    doubtful = set(re.findall(r"\w+", text(parameters)))
    for node in walk(body):
        parent, name = node.parent, text(node) if node.child_count == 0 else ""
        if node.type == "hash_key_symbol" and parent and parent.child_by_field_name("value") is None:
            doubtful.add(name)
        if node.type != "identifier" or parent is None or parent.child_by_field_name("method") == node:
            continue
        around = list(ancestors(node))
        if parent.type in ("keyword_parameter", "alias", "undef", "setter") or name.startswith("_"):
            doubtful.add(name)
        elif parent.type in (*_DECLARING, *_BLOCK_PARAMETERS) or (
            parent.type in ("assignment", "operator_assignment") and parent.child_by_field_name("left") == node
        ):
            scopes[name].append(_scope_of(around, body))
        elif not any(scope == body or scope in around for scope in scopes[name]):
            doubtful.add(name)
        uses[name].append(node)
    for name, nodes in uses.items():
        # Where the name is also a call's without a receiver, Ruby and the grammar may read that place differently.
        if name not in doubtful and not _is_called(name, body):
            yield rename(focal, nodes, chance)


def _scope_of(around: list[Node], body: Node) -> Node:
    return next((each for each in around if each.type in _BLOCKS and each.start_byte >= body.start_byte), body)


def _is_called(name: str, body: Node) -> bool:
    calls = (node for node in walk(body) if node.type == "call" and node.child_by_field_name("receiver") is None)
    return any(field_text(call, "method") == name for call in calls)


def _has_heredoc_outside(body: Node) -> bool:
    kinds = [node.type for node in walk(body.parent or body)]
    return kinds.count("heredoc_beginning") != kinds.count("heredoc_body") or any(
        each.type == "heredoc_body" for each in (body.parent or body).children
    )


def _idle_statements(focal: Focal, body: Node, chance: Random) -> Iterator[Rewrite]:
    """They all go to one place, so a version gets one of them, and hardly ever none."""
    is_endless = body.type != "body_statement"
    first = body if is_endless else next(iter(statements(body)), None)
    if first is None or first.type in ("rescue", "else", "ensure"):
        return
    names, copies = _names_in(focal, body), _copies_of(focal, body)
    for _ in range(_IDLE_VERSIONS):
        unset, call = f"@{new_name(focal, chance)}", new_name(focal, chance)
        operations = [f"({unset} {each} {unset})" for each in (*_OPERATORS, *_OTHER_OPERATORS)]
        parts = [*names, *chance.sample(copies, min(len(copies), _MOST_COPIES)), *operations, f"!{unset}", f"-{unset}"]
        # Some come twice, so that to count them tells nothing either.
        parts += chance.sample(parts, chance.randint(0, len(parts) // 4))
        idle = f"{call}({', '.join(chance.sample(parts, len(parts)))})"
        idle = chance.choice((f"{idle} if {unset}; ", f"{unset} && {idle}; ", f"if {unset} then {idle} end; "))
        yield wrap(body, f"({idle}", ")") if is_endless else [insert(first.start_byte, idle)]


def _names_in(focal: Focal, body: Node) -> list[str]:
    """The method's names and constants, and those that its mutants have."""
    found = {*_BROUGHT_IN}
    for node in walk(body):
        spelling = text(node) if node.type in (*_ATOMS, "string") else ""
        if node.type in ("identifier", "constant"):
            found.add(f"self.{spelling}()" if node.type == "identifier" else spelling)
        elif spelling and node.is_named and _is_movable(node):
            found.add(spelling)
    for edit in operators.edits(focal):
        if re.fullmatch(r"[\d.]+", edit.replacement) and edit.replacement.strip("."):
            found.add(edit.replacement)
        elif re.fullmatch(r"[a-z]+\??", edit.replacement):
            found.add(f"self.{edit.replacement}()")
    return sorted(found)


def _copies_of(focal: Focal, body: Node) -> list[str]:
    """The small expressions that mutants change, both as they are and as changed."""
    found: set[str] = set()
    for edit in operators.edits(focal):
        node = body.named_descendant_for_byte_range(edit.start, edit.end)
        if node and node.type in (*_ATOMS, "string"):
            node = node.parent.parent if node.parent and node.parent.type == "argument_list" else node.parent
        if node and node.type in ("binary", "unary", "call", "element_reference", "range") and _is_movable(node):
            changed = spliced(focal.source, [(edit.start, edit.end, edit.replacement)], *node.byte_range)
            found |= {f"({text(node)})", f"({changed.decode(errors='replace').strip()})"}
    return sorted(found)


def _is_movable(node: Node) -> bool:
    spelling = text(node)
    if len(spelling) > _LONGEST_COPY or not spelling.isascii() or re.search(r"\n|\b(_\d|it)\b|defined\?", spelling):
        return False
    # Before its assignment a local variable reads as a call, and `size -1` or `list [0]` then as one with an argument.
    if re.search(r"\w\s+([-+*/%&<?:]+[^-+*/%&<?:=>\s]|\[)", spelling) and node.type != "string":
        return False
    return all(each.type in _MOVABLE for each in walk(node) if each.is_named)
