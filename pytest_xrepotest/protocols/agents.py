"""A coding agent, as data: how to install it, launch it, give it a credential and read what it used.

Texts may hold `{model}`, `{effort}`, `{EFFORT}`, `{turns}`, `{api_base}`, `{credential}` and `{prompt_file}`.
An argument, a group of arguments, a variable or a file is left out if one of those in it has no value.
"""

from collections.abc import Callable
from typing import Protocol

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pytest_xrepotest.records import Answer


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AgentCredential(_Data):
    """A variable of the host or a login file."""

    variable: str | None = None
    file: str | None = None
    #: The variable, or the path in its home folder, where the agent looks. By default, the same as on the host.
    given_as: str | None = None
    #: Take the place of the agent's own, where this credential belongs to another service.
    hosts: tuple[str, ...] = ()
    #: The agent's own word for it, which texts get as `{credential}`.
    kind: str | None = None
    #: Variables that tell the agent to use it.
    env: dict[str, str] = {}

    @model_validator(mode="after")
    def _check_kind(self) -> "AgentCredential":
        if (self.variable is None) == (self.file is None):
            raise ValueError("give either `variable` or `file`")
        return self


class AgentOutput(_Data):
    """How to read the JSON lines that it prints. Keys are dotted paths, and patterns are regular expressions."""

    #: The lines that report usage, and the numbers in them to add up.
    usage_event: dict[str, str] = {}
    prompt_tokens: tuple[str, ...] = ()
    completion_tokens: tuple[str, ...] = ()
    #: Parts of those two.
    cached_tokens: tuple[str, ...] = ()
    reasoning_tokens: tuple[str, ...] = ()
    #: Where `completion_tokens` leaves out thinking. What the total has beyond the two is counted as reasoning.
    total_tokens: tuple[str, ...] = ()
    cost: tuple[str, ...] = ()
    #: The lines that count as a turn. Several with the same value at `turn_id` count once.
    turn_event: dict[str, str] = {}
    turn_id: str | None = None
    #: The line with which it says that it stopped at the limit that it was given.
    out_of_turns_event: dict[str, str] = {}
    #: The line with which it says that its provider failed it, for an agent that exits with 0 all the same.
    failure_event: dict[str, str] = {}


class Agent(_Data):
    #: It runs in the repository, with the prompt on its standard input. `/opt/agent/bin` is on the path.
    command: tuple[str | tuple[str, ...], ...] = Field(min_length=1)
    #: Debian's packages that `install` needs.
    packages: tuple[str, ...] = ()
    #: Shell commands, run once with the network. Only what they put in `/opt/agent` reaches the agent's container.
    install: tuple[str, ...] = ()
    #: `HOST` or `HOST:PORT`. The proxy refuses all others.
    hosts: tuple[str, ...] = ()
    #: The first that the host has is the only one passed on. With none listed, none is needed.
    credentials: tuple[AgentCredential, ...] = ()
    env: dict[str, str] = {}
    #: Each file's path in the home folder, with its texts. The first that can be filled in is written.
    files: dict[str, tuple[str, ...]] = {}
    output: AgentOutput = AgentOutput()


class Workspace(Protocol):
    """A sandbox that is ready for an agent. The benchmark's template for agents gets it as `workspace`."""

    #: Shell commands that run before the agent, each with its line's end.
    setup: str

    def delivery(self, redact: Callable[[str], str]) -> Answer:
        """What the agent left. All of its text goes through `redact`, which takes the credential out."""
