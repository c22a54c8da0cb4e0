"""The style of request that an endpoint accepts: which API, which fields, and whether it streams."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pytest_xrepotest.models.request_failures import RequestFailure
from pytest_xrepotest.records import Prompt

Change = Literal["limit_name", "temperature", "system_message", "stream_options", "stream", "responses"]

#: Each change, with the words by which a failure asks for it.
_ASKED_FOR: dict[Change, str] = {
    "limit_name": r"max_completion_tokens",
    "temperature": r"temperature",
    "system_message": r"\bsystem (role|message|prompt|instruction)|'system'|developer instruction",
    "stream_options": r"stream_options|include_usage",
    "stream": r"\bstream(s|ing|ed)?\b",
    "responses": r"/responses|responses (api|endpoint)",
}
_LIMITS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class RequestStyle:
    #: As the user asked for them, in the words of the chat API.
    fields: Mapping[str, Any]
    changes: frozenset[Change] = frozenset()

    @property
    def asked_limit(self) -> int | None:
        return next((self.fields[name] for name in _LIMITS if isinstance(self.fields.get(name), int)), None)

    @property
    def streams(self) -> bool:
        return "stream" not in self.changes

    @property
    def is_chat(self) -> bool:
        return "responses" not in self.changes

    @property
    def dropped(self) -> set[str]:
        """The changes that can alter a reply."""
        return {name for name in ("temperature", "system_message") if name in self.changes}

    def changed(self, change: Change) -> "RequestStyle":
        return replace(self, changes=self.changes | {change})

    def after(self, failure: RequestFailure) -> "RequestStyle | None":
        """The one that a failure asks for, if it does."""
        # A limit that is too high is often named in both ways.
        is_about_size = failure.is_too_long or self.asked_limit in failure.numbers
        for change in self._open():
            if re.search(_ASKED_FOR[change], failure.details) and not (change == "limit_name" and is_about_size):
                return self.changed(change)
        return self.changed("responses") if failure.status in (404, 405) and self.is_chat else None

    def guesses(self) -> Iterator["RequestStyle"]:
        """For a failure that names no field."""
        return map(self.changed, self._open())

    def arguments(self, prompt: Prompt, limit: int | None) -> dict[str, Any]:
        """For the client's `create`."""
        fields = {name: value for name, value in self.fields.items() if name not in self.dropped}
        name = next((name for name in _LIMITS if name in fields), "")
        if limit is not None:
            del fields[name]
            renamed = "max_completion_tokens" if "limit_name" in self.changes else name
            fields[renamed if self.is_chat else "max_output_tokens"] = limit
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        if not prompt.system or "system_message" in self.changes:
            messages = [{"role": "user", "content": f"{prompt.system}\n\n{prompt.user}".lstrip("\n")}]
        streamed = {"stream": True} if self.streams else {}
        if self.is_chat:
            counted = self.streams and "stream_options" not in self.changes
            options = {"stream_options": {"include_usage": True}} if counted else {}
            return {"messages": messages, **streamed, **options, "extra_body": fields}
        if effort := fields.pop("reasoning_effort", None):
            fields = {"reasoning": {"effort": effort}, **fields}
        # Unlike chat, this API keeps the user's code unless it is told not to.
        return {"input": messages, "store": False, **streamed, "extra_body": fields}

    def _open(self) -> list[Change]:
        applies: dict[Change, bool] = {
            "limit_name": self.is_chat and "max_tokens" in self.fields,
            "temperature": "temperature" in self.fields,
            "stream_options": self.is_chat and self.streams,
        }
        return [change for change in _ASKED_FOR if change not in self.changes and applies.get(change, True)]
