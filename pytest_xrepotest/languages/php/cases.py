"""Takes a repository's test cases out, and leaves what they stand on."""

import posixpath
import re
from collections import defaultdict

from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.languages.php.suite import Suite, blanked
from pytest_xrepotest.protocols import Files

#: Those of Pest, phpspec and Codeception.
_OTHER_TESTS = re.compile(
    rb"""^\s*(it|test|describe)\(\s*['"]|\bclass\s+\w+(Spec\s+extends\s+[\w\\]*ObjectBehavior|Cest)\b""", re.MULTILINE
)
_INCLUDED = re.compile(rb"\b(?:require|include)(?:_once)?\b[^;\n]{0,200}?['\"/](\w+\.php)['\"]")


def without_cases(files: Files) -> dict[str, bytes | None]:
    scripts = dict.fromkeys(path for path in files if path.endswith(".phpt") and not is_vendored(path))
    return {**scripts, **left_of(Suite(files))}


def left_of(suite: Suite) -> dict[str, bytes | None]:
    """A file with a test class goes whole, unless another file builds on it."""
    users: dict[str, set[str]] = defaultdict(set)
    for path, contents in suite.contents.items():
        for name in contents.used - contents.declared:
            users[name].add(path)
    included = {name.decode() for source in suite.sources.values() for name in _INCLUDED.findall(source)}
    left: dict[str, bytes | None] = {}
    for path, source in suite.sources.items():
        others = [suite.sources[user] for name in suite.contents[path].declared for user in users[name]]
        cases = [method for _, method in suite.cases_in(path)]
        is_needed = others or path in suite.loaded_first or posixpath.basename(path) in included
        if not is_needed and (suite.runnable_in(path) or _OTHER_TESTS.search(source)):
            left[path] = None
        elif cases:
            left[path] = _without_providers(suite, path, blanked(source, (each.span for each in cases)), others)
    return left


def _without_providers(suite: Suite, path: str, source: bytes, others: list[bytes]) -> bytes:
    """They hold the expected values. One stays if it is abstract, or if what remains of any test code names it."""
    spans = []
    for holder in suite.contents[path].classes:
        providers = {name for method in holder.methods for name in method.providers}
        for method in (each for each in holder.methods if each.name in providers):
            rest = blanked(source, [method.span])
            owed = (each.name for _, base in suite.lineage(holder) for each in base.methods)
            is_needed = method.name in owed or any(method.name.encode() in each for each in (rest, *others))
            if not is_needed and not source[: method.span[1]].endswith(b";"):
                spans.append(method.span)
    return blanked(source, spans)
