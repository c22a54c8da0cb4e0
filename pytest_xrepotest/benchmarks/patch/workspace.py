"""An agent's copy of a repository, as it was before the fix. What the agent changes in it is its diff."""

import os
from collections.abc import Callable

from pytest_xrepotest.environments.interactive import toolchain_setup
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Language, Sandbox
from pytest_xrepotest.records import Answer
from pytest_xrepotest.store.archives import tree_in
from pytest_xrepotest.store.diffs import ignored, make_diff
from pytest_xrepotest.store.trees import changed, file_in_the_way

#: Leaves out what `walk_folder` does: histories, caches and virtual environments.
_FIND = (
    r"find . -mindepth 1 \( -name .git -o -name __pycache__ -o -type d \( -exec test -e {}/CACHEDIR.TAG \; "
    r"-o -exec test -e {}/pyvenv.cfg \; \) \) -prune -o \( -type f -o -type l \) -printf '%C@ %s %P\0'"
)
#: A larger new file is taken for the output of a build.
_MOST_NEW_FILE_BYTES = 1_000_000


class PatchWorkspace:
    def __init__(self, sandbox: Sandbox, language: Language, archive: bytes) -> None:
        self._sandbox, self._archive = sandbox, archive
        self.setup = toolchain_setup(language)
        self._before = self._listing()

    def delivery(self, redact: Callable[[str], str]) -> Answer:
        base, after = tree_in(self._archive), self._listing()
        touched = {path for path, stamp in after.items() if stamp != self._before.get(path)}
        # What an install added is no part of the repository, even once it is changed.
        new = {path for path in touched - self._before.keys() if int(after[path][1]) <= _MOST_NEW_FILE_BYTES}
        wanted = (touched & base.keys()) | (new - ignored(base, new))
        # Redact before the diff is made, because a diff encodes binary files and would hide a credential in one.
        edited = {path: type(each)(os.fsencode(redact(os.fsdecode(each)))) for path, each in self._read(wanted).items()}
        tree = changed(base, {**dict.fromkeys(self._before.keys() - after.keys()), **edited})
        while clash := file_in_the_way(tree):
            del tree[clash]
        return Answer(text=redact(make_diff(base, tree)), form="code")

    def _listing(self) -> dict[str, tuple[bytes, bytes]]:
        """When each file last changed, and its size."""
        entries = (entry.split(b" ", 2) for entry in self._output(_FIND).split(b"\0")[:-1])
        return {os.fsdecode(path): (time, size) for time, size, path in entries}

    def _read(self, paths: set[str]) -> dict[str, bytes]:
        listing = f"{self._sandbox.paths.stage}/wanted"
        self._sandbox.write({listing: b"".join(b"./%s\0" % os.fsencode(path) for path in paths)})
        return tree_in(self._output(f"tar --null --hard-dereference -T {listing} -czf -"))

    def _output(self, command: str) -> bytes:
        file = f"{self._sandbox.paths.stage}/output"
        done = self._sandbox.build(f"{command} >{file}")
        if (content := self._sandbox.read(file)) is None or done.timed_out:
            raise HarnessError(f"cannot read the agent's copy of the repository: {done.output.strip() or 'too large'}")
        return content
