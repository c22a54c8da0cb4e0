"""The request fields that an endpoint accepts, learned from its refusals."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pytest_xrepotest.models.replies import Refusal
from pytest_xrepotest.records import Prompt

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_BLAMES_TOKEN_LIMIT = re.compile(r"max_(completion_|new_|output_)?tokens|in the (completion|output)|output tokens")
_STATES_MOST_TOKENS = re.compile(
    r"supports at most (\d+)|is \[1, ?(\d+)\]|> (\d+), which is the maximum|less than or equal to `?(\d+)"
)
_REFUSES_SYSTEM = re.compile(r"system (role|message)s? (is |are )?not (supported|allowed)|does not support 'system'")


@dataclass(frozen=True)
class Dialect:
    fields: Mapping[str, Any]
    #: What was asked for and could not be sent as it was.
    dropped: tuple[str, ...] = ()

    def messages(self, prompt: Prompt) -> list[dict[str, str]]:
        if not prompt.system or "system_message" in self.dropped:
            return [{"role": "user", "content": f"{prompt.system}\n\n{prompt.user}".lstrip("\n")}]
        return [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]

    def after(self, refusal: Refusal) -> "Dialect | None":
        """A request that avoids a refusal's cause, if there is one. No chain of these goes on for ever."""
        details = refusal.details
        if refusal.status not in (400, 422):
            return None
        limit = next((name for name in _TOKEN_LIMITS if name in self.fields), None)
        if limit == "max_tokens" and "max_completion_tokens" in details and not refusal.is_too_long:
            return replace(self, fields={**self._without(limit), "max_completion_tokens": self.fields[limit]})
        if limit and _BLAMES_TOKEN_LIMIT.search(details):
            stated = _STATES_MOST_TOKENS.search(details)
            most = int(stated[stated.lastindex or 0]) if stated else None
            fields = {**self.fields, limit: most} if most and most < self.fields[limit] else self._without(limit)
            return self._dropping("max_tokens", fields)
        if "temperature" in self.fields and "temperature" in details:
            return self._dropping("temperature", self._without("temperature"))
        if "system_message" not in self.dropped and _REFUSES_SYSTEM.search(details):
            return self._dropping("system_message", self.fields)
        return None

    def _without(self, name: str) -> dict[str, Any]:
        return {key: value for key, value in self.fields.items() if key != name}

    def _dropping(self, name: str, fields: Mapping[str, Any]) -> "Dialect":
        return Dialect(fields, tuple(sorted({*self.dropped, name})))
