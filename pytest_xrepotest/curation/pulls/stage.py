"""One command's work, kept step by step, so that running it again takes up where it stopped."""

import itertools
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from pytest_xrepotest.curation.pulls.records import Drop, Dropped, write_all
from pytest_xrepotest.errors import RunRefused, StorageError, XRepoTestError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.journal import Journal, abandoned_journals, draining
from pytest_xrepotest.store.jsonl import Record, read_intact

FAILED = "error"


class Stage:
    def __init__(self, output: Path, dropped: Path, notify: Callable[[str], None]) -> None:
        self._output, self._dropped, self._notify = output, dropped, notify
        with storage_faults(output):
            output.parent.mkdir(parents=True, exist_ok=True)
        events = (event for journal in abandoned_journals(output) for event in read_intact(journal))
        self._done = {event.get("key"): event for event in events}
        if self._done:
            notify(f"going on from an earlier run, which finished {len(self._done)} steps")
        self._journal = Journal(output)
        self._is_open = True
        self.drops: list[Drop] = []

    @property
    def failures(self) -> int:
        return sum(drop.gate == FAILED for drop in self.drops)

    def step(self, repo: str, instance_id: str | None, inputs: object, work: Callable[[], BaseModel]) -> Record | None:
        """Return None if a check drops it or it fails. `inputs` are all that the result depends on."""
        key = digest(repo, instance_id, inputs)
        event = self._done.get(key, {})
        if not event:
            with self.recording_faults(repo, instance_id):
                try:
                    event = {"key": key, "kept": work().model_dump(mode="json")}
                except Dropped as dropped:
                    drop = Drop(repo=repo, instance_id=instance_id, gate=dropped.gate, reason=dropped.reason)
                    event = {"key": key, "drop": drop.model_dump(mode="json")}
                self._journal.append(event)
        if "drop" in event:
            self.drops.append(Drop.model_validate(event["drop"]))
        return event.get("kept")

    @contextmanager
    def recording_faults(self, repo: str, instance_id: str | None = None) -> Iterator[None]:
        """A fault in the block is recorded and left for the next run to try again, and the other work goes on."""
        try:
            yield
        except (RunRefused, StorageError):
            raise
        except XRepoTestError as error:
            self.drops.append(Drop(repo=repo, instance_id=instance_id, gate=FAILED, reason=str(error)))
            # After an interrupt, what was under way fails only because its sandbox is taken away.
            if self._is_open:
                self._notify(f"{instance_id or repo} failed: {error}")

    def finish(self, records: Sequence[Record]) -> None:
        write_all(self._dropped, [drop.model_dump(mode="json") for drop in self.drops])
        for gate, count in Counter(drop.gate for drop in self.drops).most_common():
            self._notify(f"  dropped {count}: {gate}")
        if self.drops:
            self._notify(f"the reasons are in {self._dropped}")
        if records:
            if self.failures and self._output.is_file():
                self._keep_earlier_output()
            write_all(self._output, records)
            self._notify(f"wrote {len(records)} to {self._output}")
        else:
            kept = ", which stays as it was" if self._output.exists() else ""
            self._notify(f"nothing is left for {self._output}{kept}")
        self.close()
        if self.failures:
            self._notify(f"{self.failures} failed; the same command tries only those again")
        else:
            with draining(self._output):
                pass

    def close(self) -> None:
        self._is_open = False
        self._journal.close()

    def _keep_earlier_output(self) -> None:
        """The earlier output may hold records for the steps that failed this time."""
        names = (self._output.with_name(f"{self._output.name}.{number}") for number in itertools.count(1))
        copy = next(name for name in names if not name.exists())
        with storage_faults(copy):
            shutil.copy2(self._output, copy)
        self._notify(f"kept the earlier {self._output} as {copy}")
