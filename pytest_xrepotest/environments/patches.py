"""Tells a repository's tests from its source, in its files and in a fix."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from pytest_xrepotest.environments.origins import SETUP_FILE
from pytest_xrepotest.languages.kit.roles import is_vendored, role_of
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import Link, changed, changes_between, file_in_the_way

_ANY_LANGUAGE = rf"^{re.escape(SETUP_FILE)}$|(^|/)(GNU)?[Mm]akefile$"
_SNAPSHOTS = r"(^|/)__snapshots__/|\.snap$"
#: Where no plugin knows better: the usual names of tests, and the files that a test command reads.
_USUAL_TESTS = r"[._-](tests?|spec)\.\w+$|(^|/)(test_[^/]*|spec/.*)$"
_USUAL_CONFIGURATION = (
    r"(^|/)(CMakeLists\.txt|package\.json|pom\.xml)$"
    r"|(^|/)((build|settings)\.gradle(\.kts)?|(jest|vitest|karma)\.conf(ig)?\.\w+|\.mocharc\.\w+)$"
)


@dataclass(frozen=True)
class Fix:
    """Two diffs, each against the repository before the fix."""

    source: str
    tests: str
    #: The paths that `source` changes.
    source_files: tuple[str, ...]


def belongs_to_tests(language: Language, tree: Files) -> Callable[[str], bool]:
    """Tells whether a path is a test, its data or its configuration, such as a manifest, or is declared to be one."""
    tests, declared = language.own_tests, _declared(language, tree)
    configuration = re.compile(f"{_ANY_LANGUAGE}|{tests.configuration if tests else _USUAL_CONFIGURATION}")
    return lambda path: _is_named_as_test(language, path) or bool(configuration.search(path)) or declared(path)


def is_test_code(language: Language, tree: Files) -> Callable[[str], bool]:
    """The same without configuration and build scripts."""
    declared = _declared(language, tree)
    return lambda path: (
        _is_named_as_test(language, path) or (declared(path) and role_of(path, language.outline) == "code")
    )


def _is_named_as_test(language: Language, path: str) -> bool:
    names = _SNAPSHOTS if language.own_tests else f"{_SNAPSHOTS}|{_USUAL_TESTS}"
    return role_of(path, language.outline) == "test" or re.search(names, path) is not None


def _declared(language: Language, tree: Files) -> Callable[[str], bool]:
    declared = tuple(f"{each}/" for each in language.own_tests.declared(tree)) if language.own_tests else ()
    return lambda path: f"{path}/".startswith(declared)


def fix_between(base: Files, fixed: Files, language: Language) -> Fix:
    before, after = belongs_to_tests(language, base), belongs_to_tests(language, fixed)

    def is_test(path: str) -> bool:
        return before(path) or after(path)

    source = _combined(fixed, base, language, is_test, deleted=base.keys() - fixed.keys())
    tests = _combined(base, fixed, language, is_test)
    return Fix(make_diff(base, source), make_diff(base, tests), tuple(changes_between(base, source)))


def with_tests(
    candidate: Files, base: Files, tested: Files, language: Language, is_kept: Callable[[str], bool] = lambda _: False
) -> dict[str, bytes]:
    """The candidate's source with the tests of `tested`, which is `base` after the test part of the real fix."""
    named, given = belongs_to_tests(language, tested), changes_between(base, tested)
    edited = changes_between(base, candidate)

    def is_test(path: str) -> bool:
        return named(path) or is_kept(path) or (path in given and not (path in edited and grafter_for(path, language)))

    tree = _combined(candidate, tested, language, is_test, deleted=base.keys() - candidate.keys())
    # A file or link in place of a folder of tests goes, and so do files below a test's path.
    while clash := file_in_the_way(tree):
        below = (path for path in tree if path.startswith(f"{clash}/"))
        tree = changed(tree, dict.fromkeys(below if is_test(clash) and clash in tested else [clash]))
    return tree


def language_of(paths: Iterable[str], languages: Iterable[Language]) -> Language | None:
    """The one that most of the files are written in. Copies of others' code do not count."""
    own = [path for path in paths if not is_vendored(path)]
    counts = {each: sum(path.endswith(each.outline.suffixes) for path in own) for each in languages if each.outline}
    return max(filter(counts.get, counts), key=counts.__getitem__, default=None)


def _combined(
    source: Files, tests: Files, language: Language, is_test: Callable[[str], bool], deleted: Container[str] = ()
) -> dict[str, bytes]:
    """A source file that was `deleted` takes the tests inside it along."""
    taken: dict[str, bytes | None] = {}
    for path, other in changes_between(source, tests).items():
        own = source.get(path)
        if is_test(path):
            taken[path] = other
        elif path in deleted:
            continue
        elif (graft := grafter_for(path, language)) and not isinstance(own, Link) and not isinstance(other, Link):
            grafted = graft(own or b"", other or b"")
            if grafted != (own or b""):
                taken[path] = type(own or b"")(grafted)
    return changed(source, taken)


def grafter_for(path: str, language: Language) -> Callable[[bytes, bytes], bytes] | None:
    is_source = language.outline is not None and path.endswith(language.outline.suffixes)
    return language.own_tests.graft if language.own_tests and is_source else None
