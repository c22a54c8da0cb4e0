"""Tells the blocks of a reply apart, and makes one test of them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, parts, spliced, text, walk
from pytest_xrepotest.languages.rust import syntax

CODE_START = re.compile(
    r"\s*(#!?\[\w|use\s+[\w:]+(::[{*].*|(\s+as\s+\w+)?;)|extern\s+crate\s+\w+.*;|macro_rules!"
    r"|(pub(\(\w+\))?\s+)?(mod\s+\w+\s*\{|(async\s+|const\s+|unsafe\s+)*fn\s+\w+\s*[(<]"
    r"|(struct|enum|trait)\s+[A-Z]\w*\s*[{(<;]|(const|static)\s+[A-Z_]+\s*:))"
)
_DECLARATIONS = ("use_declaration", "extern_crate_declaration", "macro_definition")
_STATEMENT_MACROS = re.compile(r"(\w+::)*((\w+_)?assert\w*|e?print(ln)?|write(ln)?|dbg|format|vec|panic|matches|todo)")
_TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(pub\s+)?mod\s+\w+\s*\{")


def defines_tests(block: str) -> bool:
    """A test module counts by itself, since a macro may write its tests."""
    content = block.encode()
    inert = (*syntax.COMMENTS, "string_literal", "raw_string_literal")
    blanks = ((node.start_byte, node.end_byte, b"") for node in walk(syntax.parse(content)) if node.type in inert)
    code = spliced(content, blanks).decode(errors="replace")
    return bool(syntax.TEST_ATTRIBUTE.search(code) or _TEST_MODULE.search(code))


def is_declaration(node: Node) -> bool:
    is_example = field_text(node, "name") == "main" or node.type == "function_signature_item"
    return not is_example and (node.type.endswith("_item") or node.type in _DECLARATIONS or _may_make_tests(node))


def _may_make_tests(node: Node) -> bool:
    """Whether it is a call of a macro that can stand among items."""
    call = node.children[0] if node.type == "expression_statement" else node
    is_call = call.type == "macro_invocation" and not _STATEMENT_MACROS.fullmatch(field_text(call, "macro"))
    return is_call or node.type == "empty_statement"


def join(blocks: Sequence[str]) -> str:
    """Where a reply gives a test or a helper twice, its last version stands."""
    kept: list[bytes] = []
    for block in blocks:
        newer = block.encode()
        for index, older in enumerate(kept):
            kept[index], newer = _supersede(older, newer)
        kept.append(newer)
    return "\n\n".join(block.decode(errors="replace") for block in kept if block.strip())


def _supersede(older: bytes, newer: bytes) -> tuple[bytes, bytes]:
    old_root, new_root = syntax.parse(older), syntax.parse(newer)
    old, new = _definitions(old_root), _definitions(new_root)
    old_tests = {key for key, item in old.items() if syntax.is_test(item)}
    if old_tests and old_tests <= new.keys() and all(modules for modules, _ in old_tests):
        # A whole new version of the module. What stands outside it may still be needed.
        redone = {modules[0] for modules, _ in old_tests}
        stale = [item for item in parts(old_root) if field_text(item, "name") in redone]
    else:
        stale = [old[key] for key in old_tests & new.keys()]
    stale += [item for key, item in old.items() if not key[0] and key in new]
    removed = [(syntax.start_with_attributes(item), item.end_byte, b"") for item in stale]
    moved = []
    # A corrected test that is shown without its module goes back in, where its imports and helpers are.
    for modules, name in sorted(old_tests - new.keys()):
        if (correction := new.pop(((), name), None)) and syntax.is_test(correction):
            start, draft = syntax.start_with_attributes(correction), old[modules, name]
            removed.append((syntax.start_with_attributes(draft), draft.end_byte, newer[start : correction.end_byte]))
            moved.append((start, correction.end_byte, b""))
    return spliced(older, removed), spliced(newer, moved)


def _definitions(root: Node) -> dict[tuple[tuple[str, ...], str], Node]:
    """Each item, keyed by its enclosing modules and its name. An item without a name is keyed by its text."""
    found = {}
    for item in syntax.items(root):
        if item.type not in ("mod_item", "attribute_item", "empty_statement"):
            modules = [field_text(node, "name") for node in ancestors(item) if node.type == "mod_item"]
            found[tuple(reversed(modules)), field_text(item, "name") or "".join(text(item).split())] = item
    return found
