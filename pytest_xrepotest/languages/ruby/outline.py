"""What Ruby's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.ruby.syntax import METHODS
from pytest_xrepotest.protocols import Declaration, Function, Outline

_HIDING = ("private", "protected", "private_class_method")
_STARTS_TESTS = re.compile(
    r"RSpec::Core::(Runner|RakeTask)\b|(require(_relative)?|load)\b.*(_spec(\.rb)?|/autorun|/rake_task)['\"]"
)
_DEFINES = re.compile(r"[xf]?(it|specify|example|scenario)|it_\w+|include_\w+|shared_\w+|configure|define")


def _is_public(function: Function) -> bool:
    """A method is hidden by a word before it, by a bare word earlier in its class, or by name after it."""
    node = function.node
    if node.parent and node.parent.type == "argument_list" and node.parent.parent:
        return field_text(node.parent.parent, "method") not in _HIDING
    section, naming = "public", re.compile(rf":{re.escape(function.name)}(?![\w?!=])")
    for sibling in node.parent.named_children if node.parent else ():
        if sibling.type == "identifier" and sibling.end_byte <= node.start_byte and node.type == "method":
            section = text(sibling) if text(sibling) in (*_HIDING, "public", "module_function") else section
        elif sibling.type == "call" and (word := field_text(sibling, "method")) in (*_HIDING, "public"):
            arguments = sibling.child_by_field_name("arguments")
            if arguments and not text(arguments).startswith("def ") and naming.search(text(arguments)):
                return word == "public"
    return section not in _HIDING


def _declarations(root: Node) -> Iterator[Declaration]:
    for node in walk(root, skip=METHODS):
        if node.is_named and node.type in ("class", "module"):
            yield Declaration(field_text(node, "name").rpartition("::")[2], node, is_type=True)
        elif node.type == "assignment" and (left := node.child_by_field_name("left")) and left.type == "constant":
            yield Declaration(text(left), node)


def _is_runner(root: Node) -> bool:
    nodes = list(walk(root))
    calls = [node for node in nodes if node.type == "call"]
    defines = any(_DEFINES.fullmatch(field_text(node, "method")) for node in calls)
    helps = any(node.type in METHODS and not re.match(r"main|run", field_text(node, "name")) for node in nodes)
    return not defines and not helps and any(_STARTS_TESTS.match(text(node)) for node in calls)


OUTLINE = Outline(
    suffixes=(".rb",),
    test_files=r"_(spec|test)\.rb$|(^|/)(test_[^/]*\.rb$|(features|specs?)/)",
    generated_files=r"_pb\.rb$|(^|/)db/(schema\.rb$|migrate/)",
    is_runner=_is_runner,
    is_benchmark=lambda function: function.metadata["class_signature"].endswith("Minitest::Benchmark"),
    is_public=_is_public,
    declarations=_declarations,
    names=("identifier", "constant"),
    constructors=("initialize",),
    implicit_self=True,
)
