"""Hidden tests that must fail. They stand beside a fix's tests, and expose a diff that makes any test look passed."""

import re
import secrets
import string
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from pytest_xrepotest.environments.own_tests import WHOLE_COMMAND
from pytest_xrepotest.protocols import Files, Language, SuiteRun
from pytest_xrepotest.store.trees import is_file

_MOST_FILES = 3
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Canaries:
    #: Each has this in its name.
    word: str = ""
    #: The files of tests that they are added to.
    files: Sequence[str] = ()
    #: What the run with the real fix reported as failed because of them, and what else it reported.
    failing: Sequence[str] = ()
    others: Sequence[str] = ()
    #: They need a run of their own, since their failure keeps a test that counts from passing.
    apart: bool = False

    def added_to(self, tree: Files, language: Language) -> Files:
        added = dict(tree)
        for path in self.files:
            if path in tree and (found := _place(tree, path, language)):
                (at, code), old = found, tree[path]
                named = code.replace("canary", self.word).replace("Canary", self.word.capitalize())
                added[path] = type(old)(old[:at] + named.encode() + old[at:])
        return added

    def passed_in(self, run: SuiteRun) -> bool:
        return any(run.tests.get(name) == "passed" for name in self.failing)

    def vanished_from(self, run: SuiteRun) -> bool:
        """A run in which another test failed or is missing may have ended before their turn."""
        failed = run.named("failed")
        is_whole = failed <= set(self.failing) and run.tests.keys() >= set(self.others)
        return is_whole and not failed >= set(self.failing)


def try_canaries(
    fixed: Files,
    language: Language,
    turned: Collection[str],
    kept: Collection[str],
    edited: Collection[str],
    run: Callable[[Files], SuiteRun],
) -> Canaries:
    """Those that fail beside the real fix, whose tests are in the `edited` files. There may be none."""
    stems = {word for name in turned for word in _WORD.findall(name)}
    starts = {word.encode() for name in turned for word in _WORD.findall(name.rpartition("::")[2])[:1]}

    def nearness(path: str) -> int:
        return (path in edited) + (PurePosixPath(path).stem in stems) + any(each in fixed[path] for each in starts)

    sources = (path for path in sorted(fixed) if language.outline and path.endswith(language.outline.suffixes))
    nearest = (path for path in sorted(sources, key=nearness, reverse=True) if _place(fixed, path, language))
    files = tuple(islice(nearest, _MOST_FILES))
    # Where tests run in the order of their names, these come after the diff's code has had its chance to meddle.
    word = "z" + "".join(secrets.choice(string.ascii_lowercase) for _ in range(9))
    found = Canaries()
    # A run that stops at its first failure must get as far as the fix's own tests.
    for chosen in dict.fromkeys([files, files[:1]]) if files else ():
        tried = run(Canaries(word, chosen).added_to(fixed, language))
        failing = sorted(name for name in tried.named("failed") if word in name.lower() or name == WHOLE_COMMAND)
        if failing and not tried.timed_out:
            is_harmless = tried.named("passed") >= {*turned, *kept}
            found = Canaries(word, chosen, failing, sorted(tried.tests.keys() - failing), apart=not is_harmless)
            if is_harmless:
                break
    return found


def _place(tree: Files, path: str, language: Language) -> tuple[int, str] | None:
    return language.own_tests.canaries(path, tree[path]) if language.own_tests and is_file(tree[path]) else None
