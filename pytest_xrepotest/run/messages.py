"""The three things that a worker asks of the controller, and the replies. They cross to other machines as JSON."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from pytest_xrepotest.judge.faults import Scope
from pytest_xrepotest.records import Answer, Task, Verdict


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class _Request(_Message):
    #: What the worker has added to the cache since its last request, each as its kind, its key and its value.
    cache_entries: list[tuple[str, str, str]] = []


class NextJob(_Request):
    """Asks what the worker must do until an item has what a test wants of it."""

    kind: Literal["next-job"] = "next-job"
    item: str
    wants: Literal["task", "answer", "verdict"]


class TakeVerdict(_Request):
    """Hands in the verdict on the worker's job. The reply is `None`."""

    kind: Literal["take-verdict"] = "take-verdict"
    verdict: Verdict
    #: How far a harness error is likely to reach.
    scope: Scope = "task"


class GetBlob(_Request):
    """Asks for a repository's archive, a task's attachment, or an entry of the cache."""

    kind: Literal["get-blob"] = "get-blob"
    digest: str
    #: The kind of cache entry. None for what a job names.
    cached_as: str | None = None


class JobTask(_Message):
    """A task, with the digests of the blobs that judging it may need."""

    task: Task
    repository: str
    attachments: dict[str, str]


class Job(_Message):
    """An answer to judge for one task. With no answer, the tasks on which to run a repository's control test."""

    kind: Literal["job"] = "job"
    tasks: list[JobTask]
    answer: Answer | None = None


class Done(_Message):
    """The item has what was wanted. Without an answer, a verdict says why there is none."""

    kind: Literal["done"] = "done"
    task: Task
    answer: Answer | None = None
    verdict: Verdict | None = None


class Stopped(_Message):
    """The item gets no result in this run."""

    kind: Literal["stopped"] = "stopped"
    #: If so, the items whose answers are already paid for can still be judged.
    by_budget: bool = False


class Blob(_Message):
    kind: Literal["blob"] = "blob"
    content: bytes | None = None
    #: Why it cannot be read.
    fault: str = ""


Request = NextJob | TakeVerdict | GetBlob
Reply = Job | Done | Stopped | Blob
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
REPLY: TypeAdapter[Reply | None] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")] | None)
