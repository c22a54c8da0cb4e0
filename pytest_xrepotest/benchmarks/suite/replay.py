"""Answers from a run folder, TestSuiteBench's or ours: an archive in a folder for each task."""

from collections.abc import Mapping
from pathlib import Path

from pytest_xrepotest.benchmarks.suite import submissions
from pytest_xrepotest.errors import BadArchive, RecordedFailure, UsageError
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.store.archives import pack_compressed, pack_folder, walk_folder
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.untrusted import MOST_BYTES, unpack_checked


def place_of(task_id: object, sample: int) -> str:
    return f"sample{sample + 1}/{task_id}" if sample else str(task_id)


class RunFolder:
    cacheable = False

    def __init__(self, folder: Path, archive: str, script: str) -> None:
        """A task's folder may hold `script` and its files unpacked, in place of the `archive`."""
        self._folder, self._archive, self._script = folder, archive, script
        places = (*folder.glob("*/"), *folder.glob("sample[0-9]*/*/"))
        answered = sorted(each for each in places if self._holds_answer(each))
        if not answered:
            raise UsageError(f"{folder} has no TASK/{archive}; name the folder that holds one folder for each task")
        try:
            hashes = {each.relative_to(folder).as_posix(): digest(self._read(each).text) for each in answered}
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from error
        self.description = f"{len(answered)} answers from a run folder"
        self.identity: Mapping[str, object] = {"model": "replay", "answers": digest(hashes)[:16]}

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        place = self._folder / place_of(task.task_id, sample)
        try:
            return self._read(place) if self._holds_answer(place) else Answer(text="", limit="missing")
        except OSError as error:
            raise RecordedFailure(f"cannot read {error.filename}: {error.strerror}") from error

    def _holds_answer(self, place: Path) -> bool:
        unpacked = (place / self._script, *place.glob(f"*/{self._script}"))
        return any(each.is_file() for each in (place / self._archive, *unpacked))

    def _read(self, place: Path) -> Answer:
        if (place / self._archive).is_file():
            with (place / self._archive).open("rb") as file:
                return submissions.as_answer(file.read(submissions.MOST_ARCHIVE_BYTES + 1))
        if sum(each.lstat().st_size for each in walk_folder(place)) > MOST_BYTES:
            return submissions.refusal(f"its files have over {MOST_BYTES >> 20} MiB")
        try:
            return submissions.as_answer(pack_compressed(unpack_checked(pack_folder(place))))
        except BadArchive as error:
            return submissions.refusal(str(error))
