"""What the service and its clients exchange, and the token that lets them."""

import os
import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Flag, Outcome, Verdict, encodable

TOKEN_VARIABLE = "XREPOTEST_SERVICE_TOKEN"
ROUTE = "/v1/rewards"
#: Of one request.
MOST_ANSWERS, MOST_BYTES = 256, 8 * 1024 * 1024
_REASON_CHARACTERS = 1000

_Text = Annotated[str, BeforeValidator(lambda given: encodable(given) if isinstance(given, str) else given)]


class Reply(BaseModel):
    """A model's reply to one of the tasks that the server loaded."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: _Text
    task_id: StrictInt | _Text
    reply: _Text


class Batch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    answers: list[Reply] = Field(description=f"At most {MOST_ANSWERS}, and at most as many as the queue holds.")


class Result(BaseModel):
    outcome: Outcome
    reward: float | None = Field(description="From 0 to 1. Null if the answer could not be judged.")
    reason: str = Field(description="One line on why.")
    flags: tuple[Flag, ...] = ()
    line_coverage: float | None = Field(default=None, description="In percent. Null if it was not measured.")
    mutation_score: float | None = Field(default=None, description="In percent. Null if it was not measured.")
    unknown_task: bool = Field(default=False, description="The server has not loaded the task.")
    transient: bool = Field(default=False, description="A sandbox or its engine failed, so asking again may help.")

    @classmethod
    def of(cls, verdict: Verdict, *, transient: bool = False) -> "Result":
        return cls(
            outcome=verdict.outcome,
            reward=verdict.reward,
            reason=verdict.reason[:_REASON_CHARACTERS],
            flags=verdict.flags,
            line_coverage=verdict.coverage and verdict.line_coverage,
            mutation_score=verdict.mutation_score if verdict.mutation and verdict.mutation.mutants else None,
            transient=transient,
        )

    @classmethod
    def of_error(cls, reason: str, *, unknown_task: bool = False) -> "Result":
        return cls(outcome=Outcome.HARNESS_ERROR, reward=None, reason=reason, unknown_task=unknown_task)


class Results(BaseModel):
    results: list[Result] = Field(description="One for each answer, in the same order.")


class Message(BaseModel):
    detail: str


def read_token() -> str:
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        how = "`openssl rand -hex 32` makes one"
        raise UsageError(f"set {TOKEN_VARIABLE} to the same secret for the service and its clients; {how}")
    if not re.fullmatch("[!-~]+", token):
        raise UsageError(f"{TOKEN_VARIABLE} goes into a header, so it can hold only ASCII characters and no spaces")
    return token
