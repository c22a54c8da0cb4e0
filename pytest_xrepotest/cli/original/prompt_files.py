"""Reads a file of prompts, ours or XRepoTest's."""

from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Prompt, TaskId, encodable, normal_id
from pytest_xrepotest.store.jsonl import read_records


def read_prompts(path: Path) -> tuple[dict[TaskId, Prompt], str | None]:
    """The prompts and their template, which is None for those that XRepoTest wrote."""
    prompts: dict[TaskId, Prompt] = {}
    templates = set()
    for line, record in read_records(path, "prompts file"):
        try:
            task_id = normal_id(record.get("task_id"))
            if task_id in prompts or not isinstance(record.get("prompt"), str):
                raise ValueError(f"task_id {task_id!r} is used twice" if task_id in prompts else "there is no `prompt`")
        except ValueError as error:
            raise UsageError(f"{path}:{line}: {error}") from error
        prompts[task_id] = Prompt(
            system=encodable(str(record.get("system_prompt") or "")), user=encodable(record["prompt"])
        )
        templates.add(str(record.get("template") or ""))
    if not prompts:
        raise UsageError(f"{path} holds no prompts")
    return prompts, (templates.pop() or None) if len(templates) == 1 else None
