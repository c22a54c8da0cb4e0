"""The rows of a data set that both TRL and verl read."""

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Prompt, Task
from pytest_xrepotest.store.jsonl import Record


def row_of(task: Task, prompt: Prompt, index: int) -> Record:
    messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
    return {
        "prompt": [each for each in messages if each["content"]],
        "language": task.language,
        # A column has one type, and ids can be numbers or text.
        "task_id": str(task.task_id),
        "data_source": "xrepotest",
        "reward_model": {"style": "rule", "ground_truth": f"{task.language}/{task.task_id}"},
        "extra_info": {"index": index},
    }


def task_named_by(ground_truth: object) -> tuple[str, str]:
    language, slash, task_id = str(ground_truth).partition("/")
    if not slash:
        raise UsageError(
            f"ground_truth must be LANGUAGE/ID, as `xrepotest dataset` writes it, not {ground_truth!r:.60}"
        )
    return language, task_id
