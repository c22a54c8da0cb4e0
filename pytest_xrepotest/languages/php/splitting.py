"""Takes the focal method out of its class, so that a trial has only the method to compile. It comes back as a trait."""

import re
from base64 import b64encode

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, is_comment, walk
from pytest_xrepotest.languages.php.syntax import CLASSES, end_of_imports
from pytest_xrepotest.protocols import Focal

_TRAIT = b"XRepoTestMethod"
#: These have other values in a trait.
_NAMES_ITS_PLACE = re.compile(rb"__METHOD__|__TRAIT__", re.IGNORECASE)


def split(focal: Focal) -> list[str] | None:
    """As drivers/src/SplitClass.php takes it, with every line in its place. None if the class could act differently."""
    method, source = focal.function.node, focal.source
    around = list(ancestors(method))
    if method.type != "method_declaration" or len(around) != 3 or _NAMES_ITS_PLACE.search(method.text or b""):
        return None
    members, owner, root = around
    imports = source[: end_of_imports(focal.function)]
    rest = [each for each in root.children if each.start_byte >= len(imports) and not is_comment(each)]
    if root.has_error or rest != [owner] or owner.type not in CLASSES:
        return None
    # Another trait could have a method of this name, and a trait's properties come after the class's own.
    parts = (*members.children, *walk(method.child_by_field_name("parameters") or method))
    if any(each.type in ("use_declaration", "property_promotion_parameter") for each in parts):
        return None
    opening, start = _with_comments(owner), _with_comments(method)
    gap = b"use %s;%s" % (_TRAIT, _lines(source[start : method.end_byte]))
    declaration = source[opening:start] + gap + source[method.end_byte : owner.end_byte]
    without = b"%sreturn static function () { %s };" % (source[:opening], declaration)
    before = b"%strait %s {%s" % (source[:opening], _TRAIT, _lines(source[opening:start]))
    return [b64encode(each).decode() for each in (without, before + source[start : method.start_byte])]


def _with_comments(node: Node) -> int:
    """Reflection gives a declaration's comment."""
    while (earlier := node.prev_sibling) and is_comment(earlier):
        node = earlier
    return node.start_byte


def _lines(text: bytes) -> bytes:
    return b"".join(re.findall(rb"\r\n?|\n", text))
