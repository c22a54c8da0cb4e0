"""The repository before and after the fix, each with the same changes to its tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.environments.patches import grafter_for, is_test_code
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.trees import Changes, changed, changes_between, file_in_the_way, is_file


@dataclass(frozen=True)
class Pair:
    before: Files
    after: Files
    #: The files whose tests run. Without any, all tests run.
    chosen: Sequence[str] = ()


@dataclass(frozen=True)
class Tests:
    """What counts of a change to the repository."""

    pair: Pair
    #: Against the repository before the fix.
    changes: Changes
    #: The files whose changes were dropped, wholly or in part.
    ignored: Sequence[str]


class Versions:
    def __init__(self, base: Files, fix: PullRequest, language: Language, *, configured: bool = False) -> None:
        """If `configured`, both versions have the manifests and the settings that came with the fix's tests."""
        self.base, self.language, self._fix, self._configured = base, language, fix, configured
        fixed = apply_diff(base, fix.gold_patch)
        # A record's own `gold_patch` can hold tests that stand inside source files.
        self._fixing = {
            path: self._grafted(path, new, base.get(path)) if new is not None else None
            for path, new in changes_between(base, fixed).items()
        }

    @cached_property
    def with_own_tests(self) -> Files:
        """The repository before the fix, with the fix's tests."""
        return apply_diff(self.base, self._fix.test_patch)

    @cached_property
    def configuration(self) -> Changes:
        """What came with the fix's tests, and is no test."""
        given = changes_between(self.base, self.with_own_tests)
        is_test = is_test_code(self.language, self.with_own_tests)
        return {path: new for path, new in given.items() if not is_test(path) and not grafter_for(path, self.language)}

    @cached_property
    def plain(self) -> Pair:
        before = changed(self.base, self.configuration if self._configured else {})
        return Pair(before, changed(before, self._fixing))

    @cached_property
    def sources(self) -> list[str]:
        """The files in the task's language that the fix changes, adds or removes."""
        suffixes = self.language.outline.suffixes if self.language.outline else ()
        own = (path for path in self._fixing if path.endswith(suffixes))
        return [path for path in own if all(is_file(each.get(path, b"")) for each in (self.base, self.plain.after))]

    def tests_in(self, candidate: Files) -> Tests:
        edits, language = changes_between(self.base, candidate), self.language
        was_test, is_test = is_test_code(language, self.base), is_test_code(language, candidate)
        before, after = dict[str, bytes | None](), dict[str, bytes | None]()
        for path, new in edits.items():
            is_whole = was_test(path) if path in self.base else is_test(path) or self._holds_tests(path, new)
            if is_whole and path not in self._fixing:
                before[path] = after[path] = new
            elif new is not None and is_file(new):
                old = self.base.get(path, b"")
                if (grafted := self._grafted(path, old, new)) != old:
                    before[path] = grafted
                    if self._fixing.get(path, old) is not None:
                        after[path] = self._grafted(path, self.plain.after.get(path, b""), new)
        pair = Pair(changed(self.plain.before, before), changed(self.plain.after, after))
        if file_in_the_way(pair.before) or file_in_the_way(pair.after):
            return Tests(self.plain, {}, list(edits))
        written = [path for path, new in before.items() if new is not None and is_file(new)]
        chosen = language.file_runner.choose(pair.before, written) if language.file_runner else ()
        ignored = [path for path, new in edits.items() if path not in before or _words(before[path]) != _words(new)]
        return Tests(Pair(pair.before, pair.after, () if self._fix.command else chosen), before, ignored)

    def _holds_tests(self, path: str, content: bytes | None) -> bool:
        """A new file of tests may have any name, unless tests can also stand in source files."""
        outline = self.language.outline
        if (
            content is None
            or outline is None
            or not path.endswith(outline.suffixes)
            or grafter_for(path, self.language)
        ):
            return False
        return self.language.defines_tests(content.decode(errors="replace"))

    def _grafted(self, path: str, source: bytes, other: bytes | None) -> bytes:
        """The source with the tests that stand inside the other version."""
        graft = grafter_for(path, self.language)
        return type(source)(graft(source, other or b"")) if graft and is_file(source) else source


def _words(content: bytes | None) -> list[bytes] | None:
    return None if content is None else content.split()
