"""Tells a repository's test cases from their support."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.languages.kit.syntax import field_text
from pytest_xrepotest.languages.ruby import specs
from pytest_xrepotest.languages.ruby.projects import HELPERS
from pytest_xrepotest.languages.ruby.syntax import parse
from pytest_xrepotest.protocols import Files

#: A file for Minitest or test-unit, by its path in the project.
UNIT_TEST = r"tests?/(.*/)?((test|tc|spec)_[^/]*|[^/]*_test)\.rb"
_TEST_FOLDER = r"(^|/)(specs?|tests?|features)/"
#: Such a folder below `lib` is part of the library.
_IN_A_TEST_FOLDER = re.compile(
    rf"(?!(.*/)?lib/.*{_TEST_FOLDER}|(.*/)?lib{_TEST_FOLDER}).*{_TEST_FOLDER}|(specs?|tests?)/"
)
_NAMED_AS_CASES = re.compile(r"_(spec|test)\.rb$")
_DATA = re.compile(r"(^|/)(fixtures?|templates)/")
#: Specs of a web API have such a folder too, so only their names tell them from data.
_OFTEN_DATA = re.compile(r"(^|/)(resources|data)/")
_SUPPORT = re.compile(r"(^|/)(support|shared\w*|helpers?_\w+)/|(^|/)(\w+_)?helpers?\.rb$")
_MAY_HOLD_CASES = re.compile(rb"\b(describe|context|feature|example_group|shared_\w+|def +test\w*|test)\b")
_REQUIRED = re.compile(
    rb"""(?:\b(?:require(?:_relative)?|load)\b.*?["'/]|(?:--require|-r)[ =](?:\S*/)?)([\w-]+)(?:\.rb)?(?:["']|\s*$)""",
    re.MULTILINE,
)


def without_cases(files: Files) -> dict[str, bytes | None]:
    """A file that others load keeps all but its cases."""
    tests = {path: files[path] for path in test_files(files)}
    settings = [files[path] for path in files if posixpath.basename(path) == ".rspec"]
    required = {name.decode() for source in (*tests.values(), *settings) for name in _REQUIRED.findall(source)}
    left: dict[str, bytes | None] = {
        path: None for path in files if path.endswith(".feature") and _is_among_tests(path)
    }
    for path, source in tests.items():
        if not _MAY_HOLD_CASES.search(source):
            continue
        root = parse(source)
        own = list(specs.outermost(root, _is_case))
        shared = [example for examples in specs.shared_examples(root).values() for example in examples]
        name = posixpath.basename(path).removesuffix(".rb")
        is_loaded = name in required or name in HELPERS or _SUPPORT.search(path)
        if (own or (root.has_error and _NAMED_AS_CASES.search(path))) and not is_loaded and _is_only_run(path):
            left[path] = None
        elif own or shared:
            left[path] = specs.without(source, root, own + shared)
    return left


def test_files(files: Files) -> list[str]:
    """The Ruby files of the tests, with their support and without their data."""
    return [path for path in files if path.endswith(".rb") and _is_among_tests(path)]


def support_files(files: Files) -> Iterator[str]:
    return (path for path in test_files(files) if _SUPPORT.search(path) and not _NAMED_AS_CASES.search(path))


def _is_among_tests(path: str) -> bool:
    if is_vendored(path):
        return False
    if _NAMED_AS_CASES.search(path):
        # A folder of templates may be under test, and then its specs are as much cases as any.
        data = _DATA.search(path)
        is_data = data and not (data[2] == "templates" and _IN_A_TEST_FOLDER.match(path))
        return not is_data and (path.endswith("_spec.rb") or _IN_A_TEST_FOLDER.match(path) is not None)
    return _IN_A_TEST_FOLDER.match(path) is not None and not (_DATA.search(path) or _OFTEN_DATA.search(path))


def _is_only_run(path: str) -> bool:
    """A helper may load a file of any other name by a pattern."""
    return (
        _NAMED_AS_CASES.search(path) is not None or re.match(r"(test|tc|spec)_", posixpath.basename(path)) is not None
    )


def _is_case(node: Node) -> bool:
    """A group of RSpec's or Minitest's, or a test method of Minitest's or test-unit's."""
    if node.type == "method":
        holder = node.parent.parent if node.parent else None
        return (
            field_text(node, "name").startswith("test_")
            and holder is not None
            and holder.child_by_field_name("superclass") is not None
        )
    return specs.is_group(node) or (specs.method_of(node) == "test" and node.child_by_field_name("block") is not None)
