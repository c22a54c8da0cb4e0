"""The prompts and the answers of one experiment in one language."""

from collections.abc import Mapping, MutableMapping
from contextlib import ExitStack
from pathlib import Path

from pytest_xrepotest.prompts.support import differ_only_in_inventory
from pytest_xrepotest.records import Prompt, TaskId
from pytest_xrepotest.results.agent_log import META, TRANSCRIPTS
from pytest_xrepotest.results.answer_file import AnswerFile, Source
from pytest_xrepotest.results.layout import PROMPTS, RESPONSES, Output, place_of, read_rows, write_rows
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record


class Responses:
    def __init__(
        self,
        output: Output,
        settings: Settings,
        language: str,
        source: Source,
        prompts: MutableMapping[TaskId, Record],
        *,
        reuses: bool,
    ) -> None:
        """One that `reuses` answers keeps their prompts where only an installed version has moved."""
        self._prompts, first = prompts, output.root / "responses" / place_of(settings, language) / RESPONSES
        for task_id, row in read_rows(first).items() if reuses else ():
            is_own = task_id in prompts and row.get("source") == source.record
            now = prompts[task_id]["prompt"] if is_own else None
            if now and now != row["prompt"] and differ_only_in_inventory(row["prompt"], now):
                prompts[task_id] = {**prompts[task_id], "prompt": row["prompt"]}
        #: One for each round.
        self.files: list[AnswerFile] = []
        with ExitStack() as opened:
            for path in (first, *(first.with_stem(f"{first.stem}_round{at + 2}") for at in range(settings.repair))):
                self.files.append(AnswerFile(output, path, source, settings, prompts))
                opened.callback(self.files[-1].close)
            if not self.files[0].kept:
                with output.exclusive():
                    output.set_aside([first.with_name(META), first.with_name(TRANSCRIPTS)])
            store_prompts(output, first.parent.with_name(PROMPTS), prompts)
            self.close = opened.pop_all().close

    def prompt(self, task_id: TaskId) -> Prompt:
        row = self._prompts[task_id]
        return Prompt(system=row["system_prompt"], user=row["prompt"])


def store_prompts(output: Output, path: Path, prompts: Mapping[TaskId, Record], *, alone: bool = False) -> None:
    """Prompts of the same template for other tasks stay, unless these are to stand `alone`."""
    template = next(iter(prompts.values()))["template"]
    with output.exclusive():
        stored = read_rows(path)
        if any(row.get("template") != template for row in stored.values()):
            output.set_aside([path])
            stored.clear()
        stored.update(prompts)
        write_rows(path, prompts if alone else stored)
