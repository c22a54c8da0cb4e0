"""Makes an answer of some of a repository's own tests."""

import posixpath
import re
from collections.abc import Collection

from pytest_xrepotest.languages.kit.syntax import text, walk
from pytest_xrepotest.languages.php.answers import in_one_file
from pytest_xrepotest.languages.php.names import short
from pytest_xrepotest.languages.php.suite import Suite, blanked
from pytest_xrepotest.languages.php.syntax import parse
from pytest_xrepotest.protocols import Files

_NAMES_A_TEST = re.compile(
    rb"""(?:@depends\s+(?:!?\w*[cC]lone\s+)?(?:[\w\\]+::)?|Depends\w*\(\s*['"]|(?:\$this->|self::|static::|parent::))(\w+)"""
)


def excerpt(files: Files, path: str, names: Collection[str]) -> str:
    """The judge's copy of a base class or trait has no tests, so the excerpt brings its own."""
    suite = Suite(files)
    holders = [
        each for each in suite.contents[path].classes if any(n.startswith(f"{short(each.name)}::") for n in names)
    ]
    family = [pair for each in holders for pair in (*suite.lineage(each), (path, each))]
    paths = [*dict.fromkeys(home for home, _ in family if home != path and any(suite.cases_in(home))), path]
    cases = [(home, holder, method) for home in paths for holder, method in suite.cases_in(home)]
    wanted = {name.rpartition("::")[2] for name in names}
    while True:
        dropped = [
            (home, case) for home, holder, case in cases if case.name not in wanted or (home, holder) not in family
        ]
        left = {home: blanked(suite.sources[home], (case.span for at, case in dropped if at == home)) for home in paths}
        # A test may depend on another, or call it.
        mentioned = {word.decode() for source in left.values() for word in _NAMES_A_TEST.findall(source)}
        if not (more := {case.name for _, case in dropped} & mentioned - wanted):
            break
        wanted |= more
    return in_one_file([_moved(left[home], home, path).decode(errors="replace") for home in paths])


def _moved(source: bytes, home: str, path: str) -> bytes:
    """A file's code, for a place in another file."""
    if home == path:
        return source
    relative = posixpath.relpath(f"/{home}", posixpath.dirname(f"/{path}"))
    places = {"__DIR__": posixpath.dirname(relative), "__FILE__": relative}
    found = [node for node in walk(parse(source)) if node.child_count == 0 and places.get(text(node))]
    for node in reversed(found):
        source = source[: node.start_byte] + f"(__DIR__ . '/{places[text(node)]}')".encode() + source[node.end_byte :]
    return source
