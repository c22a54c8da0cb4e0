"""Telling tests from other code in a reply, and making one PHP file of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, name_below_call, parts, spliced, text, walk
from pytest_xrepotest.languages.php.syntax import BLOCKS, CLASSES, parse

_INCLUDES = frozenset(f"{word}_expression" for word in ("require", "require_once", "include", "include_once"))
_CALLS = frozenset({"function_call_expression", "member_call_expression", "scoped_call_expression"})
_DECLARATIONS = CLASSES | {"function_definition"}
_HEADERS = frozenset({"php_tag", "php_end_tag", "text_interpolation", "declare_statement"})
_HELPER_PARTS = _DECLARATIONS | _HEADERS | {"namespace_use_declaration", "const_declaration"}

CODE_START = re.compile(
    r"\s*(<\?php\b|declare\s*\(\s*strict_types|namespace\s+[\w\\]+\s*[;{]|use\s+(function\s+)?[\w\\]+(\s+as\s+\w+)?;"
    r"|require(_once)?\b.*\.php.*;|((final|abstract)\s+)?class\s+\w+\s*(extends\s+[\w\\]+\s*)?(\{|$))"
)
_SUBCLASS = re.compile(r"\bclass\s+(\w+)\s+extends\s+([\w\\]+)", re.IGNORECASE)
_TEST_METHOD = re.compile(r"\bfunction\s+test|@test\b|#\[[\w\\]*Test\]")
_TAG_LINE = re.compile(r"^[ \t]*<\?php\b", re.MULTILINE | re.IGNORECASE)
_MAY_INCLUDE = re.compile(r"\b(require|include)(_once)?\b", re.IGNORECASE)
_PLAIN_IMPORT = re.compile(r"\buse\s+\w+\s*;")


@dataclass(frozen=True)
class AnswerFile:
    source: bytes
    #: Whether it loads files itself, which may be the focal file.
    includes: bool


@dataclass
class _Section:
    """The code of one namespace in one block."""

    #: None for a fragment, which has no opening tag and takes its namespace and imports from the others.
    namespace: str | None
    nodes: list[Node] = field(default_factory=list)


def defines_tests(block: str) -> bool:
    parents = [parent for _, parent in _SUBCLASS.findall(block)]
    return any(parent.endswith("TestCase") for parent in parents) or bool(parents and _TEST_METHOD.search(block))


def is_helper(block: str) -> bool:
    root = _tree(block)
    nodes = [node for section in _sections(block) for node in section.nodes if node.type != "comment"]
    return bool(nodes) and not root.has_error and all(node.type in _HELPER_PARTS or _included(node) for node in nodes)


def calls_by_name(code: str, name: str) -> bool:
    return name in code and name_below_call(_tree(code), name, calls=_CALLS, identifiers={"name"})


def join(blocks: Sequence[str]) -> str:
    """Each block becomes a namespace in braces, with its own imports. Of two namesakes, the later one stays."""
    names = [{name for name, _ in _SUBCLASS.findall(block)} for block in blocks]
    latest = {name: index for index, each in enumerate(names) for name in each}
    redone = [bool(each) and all(latest[name] > index for name in each) for index, each in enumerate(names)]
    blocks = [
        block for block, is_draft in zip(blocks, redone, strict=True) if not (is_draft and _tree(block).has_error)
    ]
    if len(blocks) == 1:
        return blocks[0]
    if any(_tree(block).has_error for block in blocks):
        # Moving parts of a broken tree could hide the error.
        return "\n\n".join([blocks[0], *(_TAG_LINE.sub("", block, count=1) for block in blocks[1:])])
    sections = [section for block in sorted(blocks, key=defines_tests) for section in _sections(block)]
    shared = next((section.namespace for section in reversed(sections) if section.namespace is not None), "")
    spaces = [shared if section.namespace is None else section.namespace for section in sections]
    last = {_key(space, node): index for index, space in enumerate(spaces) for node in sections[index].nodes}
    imports = {alias: line for section in sections for alias, line in _imports(section.nodes).items()}

    bodies = []
    for index, (section, space) in enumerate(zip(sections, spaces, strict=True)):
        own = {*_imports(section.nodes), *(field_text(node, "name").lower() for node in section.nodes)}
        lines = [line for alias, line in imports.items() if section.namespace is None and alias not in own]
        for node in section.nodes:
            if node.type not in _HEADERS and (node.type not in _DECLARATIONS or last[_key(space, node)] == index):
                lines.append(text(node))
        bodies.append((space, lines))
    return _file_of(bodies, strict=_is_strict(sections))


def in_one_file(sources: Sequence[str]) -> str:
    """Whole files, in their order."""
    if len(sources) == 1:
        return sources[0]
    sections = [section for source in sources for section in _sections(source)]
    strict = all(_is_strict(_sections(source)) for source in sources)
    bodies = ((each.namespace or "", [text(n) for n in each.nodes if n.type not in _HEADERS]) for each in sections)
    return _file_of(bodies, strict=strict)


def answer_file(code: str, *, has_composer: bool) -> AnswerFile:
    """The file to run. As in XRepoTest, the autoloader is loaded for the test, wherever the test looks for it."""
    code = _with_tag(code)
    source = code.encode(errors="replace")
    if not _MAY_INCLUDE.search(code) and not _PLAIN_IMPORT.search(code):
        return AnswerFile(source, includes=False)
    root = parse(source)
    includes = [node for node in walk(root) if node.type in _INCLUDES]
    loaders = [
        node.parent
        for node in includes
        if node.parent and _included(node.parent) and "autoload.php" in text(node)
        if has_composer or "vendor" in text(node)
    ]
    # Any other `autoload.php` may be a real file, such as a fixture's.
    first_allowed = max((node.start_byte for node in root.children if node.type == "namespace_definition"), default=0)
    dropped = [node for node in loaders if "vendor" in text(node) or node.start_byte < first_allowed]
    edits = [(node, _nothing(node)) for node in (*dropped, *_idle_imports(root))]
    edits += [(node, _if_it_exists(node)) for node in set(loaders) - set(dropped)]
    if not root.has_error:
        source = spliced(source, ((*node.byte_range, replacement) for node, replacement in edits))
    return AnswerFile(source, includes=len(includes) > len(dropped))


def _nothing(statement: Node) -> bytes:
    stands_alone = statement.parent is not None and statement.parent.type in (*BLOCKS, "program")
    return re.sub(rb"[^\n]", b" ", (statement.text or b"")[:-1]) + (b" " if stands_alone else b";")


def _if_it_exists(statement: Node) -> bytes:
    keyword, path = re.split(rb"\b", parts(statement)[0].text or b"", maxsplit=2)[1:]
    return b"foreach (array_filter([%s], 'stream_resolve_include_path') as $autoloader) %s $autoloader;" % (
        path,
        keyword,
    )


def _with_tag(code: str) -> str:
    code = code.lstrip("\ufeff \t\r\n")
    if code.startswith("<?"):
        return code
    tag = _TAG_LINE.search(code)
    if tag is None or _SUBCLASS.search(code, 0, tag.start()):
        return f"<?php {code}"
    # PHP would only print what stands before the tag, which is mostly the file's name in a comment.
    return code[tag.start() :].lstrip()


def _tree(code: str) -> Node:
    return parse(_with_tag(code).encode(errors="replace"))


def _sections(block: str) -> list[_Section]:
    sections = [_Section("" if _TAG_LINE.search(block) else None)]
    for node in _tree(block).named_children:
        if node.type == "namespace_definition":
            body = node.child_by_field_name("body")
            sections.append(_Section(field_text(node, "name"), list(body.named_children) if body else []))
        elif node.type != "php_tag":
            sections[-1].nodes.append(node)
    if len(sections) > 1:
        before = sections.pop(0)
        sections[0].nodes[:0] = before.nodes
    return sections


def _is_strict(sections: Iterable[_Section]) -> bool:
    nodes = (node for section in sections for node in section.nodes)
    return any(node.type == "declare_statement" and "strict_types" in text(node) for node in nodes)


def _file_of(namespaces: Iterable[tuple[str, list[str]]], *, strict: bool) -> str:
    parts = ["<?php", "declare(strict_types=1);"] if strict else ["<?php"]
    for name, lines in namespaces:
        parts.append("\n".join([f"namespace {name} {{" if name else "namespace {", *lines, "}"]))
    return "\n\n".join(parts)


def _key(namespace: str, node: Node) -> tuple[str, bool, str]:
    return namespace.lower(), node.type in CLASSES, field_text(node, "name").lower()


def _imports(nodes: Iterable[Node]) -> dict[str, str]:
    """Each `use` line, by the last name that it brings in."""
    lines = (text(node) for node in nodes if node.type == "namespace_use_declaration")
    return {re.findall(r"\w+", line)[-1].lower(): line for line in lines}


def _included(statement: Node) -> bool:
    return statement.type == "expression_statement" and any(c.type in _INCLUDES for c in parts(statement))


def _idle_imports(root: Node) -> list[Node]:
    """Outside a namespace, `use Exception;` does nothing but raise a warning, which fails an isolated test."""
    if any(node.type == "namespace_definition" for node in root.children):
        return []
    return [n for n in root.children if n.type == "namespace_use_declaration" and _PLAIN_IMPORT.fullmatch(text(n))]
