"""The output folder, in XRepoTest's layout."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.records import TaskId, id_order, normal_id
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import storage_faults, write_atomically
from pytest_xrepotest.store.jsonl import Record, read_intact, write_records
from pytest_xrepotest.store.spool import SpooledDict

PROMPTS, RESPONSES = "prompts.jsonl", "prompts_responses.jsonl"
PROCESSED, DETAILED = "processed.jsonl", "detailed_results.jsonl"
_LONGEST_FOLDER_NAME = 200
_LONGEST_NAME_IN_IDS = 48


def folder_name(name: str, longest: int = _LONGEST_FOLDER_NAME) -> str:
    safe = re.sub(r'[/:\\*?"<>|\x00-\x1f]|^\.', "_", name).encode(errors="replace")
    if len(safe) <= longest:
        return safe.decode()
    return f"{safe[: longest - 9].decode(errors='ignore')}-{digest(name)[:8]}"


def variant_name(settings: Settings) -> str:
    return f"{settings.model}_{settings.label}" if settings.label else settings.model


def benchmark_folder(benchmark: str) -> Path:
    """XRepoTest's layout has none for its own."""
    return Path() if benchmark == "unit" else Path(benchmark)


def place_of(settings: Settings, language: str) -> Path:
    """An experiment's folder, below `responses` and below `results`."""
    folders = map(folder_name, settings.folders or (settings.mode_folder, variant_name(settings)))
    return benchmark_folder(settings.benchmark).joinpath(language, *folders)


def module_id(settings: Settings) -> str:
    """What all node ids of a run start with. It names the model, so `--lf` never takes another model's failures."""
    names = settings.folders[::-1] if settings.folders else (variant_name(settings), settings.mode_folder)
    plain = (re.sub(r"[^\w.-]", "_", name) for name in (*benchmark_folder(settings.benchmark).parts, *names))
    return "/".join(["xrepotest", *(folder_name(name, _LONGEST_NAME_IN_IDS) for name in plain)])


def root_above(path: Path) -> Path:
    """The output folder that a file or folder is in, or its own folder if it is in none."""
    roots = (folder.parent for folder in path.absolute().parents[:6] if folder.name in ("responses", "results"))
    return next(roots, path.absolute().parent)


class Output:
    def __init__(self, root: Path, progress: Progress) -> None:
        self.root = root.absolute()
        self._progress = progress
        self._aside: Path | None = None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Runs of several models share a mode's prompts, so one lock covers the whole folder."""
        with storage_faults(self.root):
            # A folder that is there already is the user's, who may want it in git.
            if not self.root.is_dir():
                self.root.mkdir(parents=True, exist_ok=True)
                (self.root / ".gitignore").write_text("# Made by xrepotest. Delete it to commit your results.\n*\n")
            with FileLock(self.root / ".xrepotest.lock"):
                yield

    def set_aside(self, paths: Iterable[Path]) -> None:
        """Move another experiment's files to a new folder with the same layout, and say where."""
        moved = [path.absolute() for path in paths if path.exists()]
        for path in moved:
            path.rename(self._place_aside(path))
        if moved:
            self._progress(f"{moved[0]} held another experiment, which is now in {self._aside}")

    def copy_aside(self, path: Path, held: str) -> None:
        """Before a file is written anew. A move would leave none in its place if the run ended in between."""
        with path.open("rb") as lines:
            write_atomically(self._place_aside(path.absolute()), lines)
        self._progress(f"{path.absolute()} held {held}, and a copy of it is now in {self._aside}")

    def _place_aside(self, path: Path) -> Path:
        if self._aside is None or (self._aside / path.relative_to(self.root)).exists():
            self._aside = _unused(self.root / "previous" / time.strftime("%Y%m%d-%H%M%S"))
        target = self._aside / path.relative_to(self.root)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def read_rows(path: Path) -> MutableMapping[TaskId, Record]:
    """The last whole row of each task, from a file that we are about to update."""
    rows = read_intact(path) if path.exists() else ()
    return SpooledDict((normal_id(row["task_id"]), row) for row in rows if isinstance(row.get("task_id"), int | str))


def write_rows(path: Path, rows: Mapping[TaskId, Record]) -> None:
    write_records(path, (rows[task_id] for task_id in sorted(rows, key=id_order)))


def _unused(path: Path) -> Path:
    candidates = (path.with_name(f"{path.name}-{number}") if number else path for number in range(10**6))
    return next(candidate for candidate in candidates if not candidate.exists())
