"""What the harness asks of the driver. The command line gives what all runs of a fork server share."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple


class Job(NamedTuple):
    repository: str
    #: The folder for the run's own files.
    out: str = ""
    answer: str = ""
    #: It stands in for one of the repository's test files.
    is_own_test: bool = False
    #: What applies of the repository's set-up: `all`, all but that deprecations are errors (`lenient`), that without
    #: conftest files (`settings`), or `none`.
    support: str = "all"
    import_folders: Sequence[str] = ()
    #: The import folders of the repository's other projects.
    siblings: Sequence[str] = ()
    #: The modules that a fork server holds, besides pytest and its plugins.
    libraries: Sequence[str] = ()

    #: It seals the lines of the test's own processes.
    token: str = ""
    #: The focal file, its import name, and the bytes that the function takes in it.
    focal: str = ""
    module: str = ""
    start: int = 0
    end: int = 0
    #: The function's name, its first line, the line of its `def`, and its last line.
    function: Sequence[Any] = ()
    without_jit: bool = False
    #: The answer is a control test, whose imports are reported.
    lists_libraries: bool = False
    #: For trials: how a mutant is delivered (see `mutating`), and whether the focal module may load before the answer.
    delivery: str = ""
    may_load_early: bool = False
    #: What an earlier driver found in its trial of the function as written.
    usual: dict[str, Any] | None = None
    timeout: float = 0
    #: For an analysis: the focal file's text in hex, and versions of the function to compile.
    source: str = ""
    versions: Sequence[str] = ()
    #: The folders whose tests a trace leaves out, the modules that a survey tries, and the file that both write.
    left_out: Sequence[str] = ()
    modules: Sequence[str] = ()
    report: str = ""
    #: For a comparison: the file that holds the reference, in hex, and the function's line in it.
    original: str = ""
    original_line: int = 0
    #: The focal file holds a model's code, so a syntax error there is the model's.
    is_rewritten: bool = False
    seed: int = 0
    #: The reference's calls are noted, and not its callers.
    observes: bool = False

    def with_request(self, request: str) -> Job:
        return self._replace(**json.loads(request))

    def enter(self) -> None:
        """Sets the import path. Call it before pytest is imported, as the repository may be a library of pytest's."""
        sys.path[:1] = self.import_folders
        sys.path += [folder for folder in self.siblings if folder not in sys.path]
