"""Shell commands that make and mend a test's copy of the repository, while the builder's files wait beside it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

#: Folders that are large and not the repository's own. They are not copied, and stay read-only.
DEPENDENCY_FOLDERS = (".git", "vendor", "node_modules", "target/debug", "target/release")
# An expression for `find` that matches them.
_IS_DEPENDENCY = ("(", *[word for name in DEPENDENCY_FOLDERS for word in ("-path", f"*/{name}", "-o")], "-false", ")")

_SCRIPT = Path(__file__).with_name("checkout.sh").read_text(encoding="utf-8")


class Checkout:
    def __init__(self, repo: str, folder: str) -> None:
        """During a run, `folder` holds the builder's files, and a stamp that is made right after the copy."""
        self.repo, self.folder = repo, folder
        self.originals, self.stamp = f"{folder}/originals", f"{folder}/stamp"
        self._script = ["sh", "-c", _SCRIPT, "sh", repo, self.originals]

    def fill_command(self) -> str:
        """Copies all that the repository's folder does not hold yet."""
        return shlex.join([*self._script, self.repo])

    def tidy_command(self, scratch: Sequence[str]) -> str:
        """Undoes what was changed since the copy. `scratch` has the other writable folders, `$TMPDIR` first."""
        changed = ["-cnewer", self.stamp, "!", "-samefile", scratch[0], "-exec", *self._script, "{}", "+"]
        # The pattern of a dependency folder must not match the repository's own.
        skipped = [*_IS_DEPENDENCY, "!", "-samefile", self.repo, "-prune"]
        return f"LC_ALL=C {shlex.join(['find', self.repo, *scratch, '-xdev', *changed, '-o', *skipped])} 2>/dev/null"
