"""What the harness asks of the driver."""

from __future__ import annotations

import json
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
    report: str = ""
    import_folders: Sequence[str] = ()
    #: The import folders of the repository's other projects.
    siblings: Sequence[str] = ()
    edits: str = ""
    timeout: float = 0

    def enter(self) -> None:
        """Before pytest is imported, since the repository may be one of the libraries that it uses."""
        sys.path[:1] = self.import_folders
        sys.path += [folder for folder in self.siblings if folder not in sys.path]

    def read_edits(self) -> list[tuple[str, bytes]]:
        return [(name, bytes.fromhex(text)) for name, text in json.loads(Path(self.edits).read_bytes())]
