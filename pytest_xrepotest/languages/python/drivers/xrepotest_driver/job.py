"""What the harness asks of the driver."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    repository: str
    #: The focal file, and the bytes that the function takes in it.
    focal: str = ""
    start: int = 0
    end: int = 0
    answer: str = ""
    #: It stands in for one of the repository's test files.
    is_own_test: bool = False
    #: What applies of the repository's set-up: `all`, all but that deprecations are errors (`lenient`), that without
    #: conftest files (`settings`), or `none`.
    support: str = "all"
    report: str = ""
    import_folders: Sequence[str] = ()
    #: The import folders of the repository's other projects.
    siblings: Sequence[str] = ()
    edits: str = ""
    timeout: float = 0
    without_jit: bool = False
    #: The folders whose tests a trace leaves out, and the modules that a survey tries.
    left_out: Sequence[str] = ()
    modules: Sequence[str] = ()
    #: For a comparison: the focal file's import name, a copy of that file as it was, and the function's line in it.
    module: str = ""
    original: str = ""
    original_line: int = 0
    #: The focal file holds a model's code, so a syntax error there is the model's.
    is_rewritten: bool = False
    seed: int = 0
    #: Where the reference's callers are noted, or its calls if the run `observes`.
    recorded_calls: str = ""
    observes: bool = False

    def enter(self) -> None:
        """Sets the import path. Call it before pytest is imported, as the repository may be a library of pytest's."""
        sys.path[:1] = self.import_folders
        sys.path += [folder for folder in self.siblings if folder not in sys.path]

    def read_edits(self) -> list[tuple[str, bytes]]:
        lines = (line.split(" ") for line in Path(self.edits).read_text().splitlines())
        return [(name, bytes.fromhex(text)) for name, _, _, text in lines]
