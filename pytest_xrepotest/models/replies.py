"""Puts a reply together from what the `openai` client gives: whole, or piece by piece, from either API."""

import re
from dataclasses import replace
from typing import Any, Literal

from pytest_xrepotest.models.request_failures import UNFINISHED, RequestFailure, failure_in
from pytest_xrepotest.records import Answer, Usage, encodable, tokens_for

#: The endings that are the model's own. Any other, such as `abort`, is the server's.
_ENDINGS: dict[Literal["truncated", "refused"] | None, str] = {
    None: r"stop(_sequence)?|eos(_token)?|end_turn|completed?|tool_(calls|use)|function_call",
    "truncated": r"(model_)?length|max_(output_)?tokens|model_context_window_exceeded",
    "refused": r"content_filter.*|refusal|safety|recitation|prohibited_content|blocklist|sensitive",
}


class Reply:
    """The client does not validate its types, so any field can be missing. Reasoning is counted and left behind."""

    def __init__(self, prompt_tokens: int) -> None:
        self._prompt_tokens = prompt_tokens
        self._text: list[str] = []
        self._generated_bytes = 0
        self._has_begun = self._is_refused = False
        self._ending: str | None = None
        self._error: object = None
        self._usage: Usage | None = None
        self._served: object = None

    def add_chat(self, piece: Any) -> None:
        """A `ChatCompletion` or a `ChatCompletionChunk`."""
        self._note(piece, "prompt", "completion")
        if not piece.choices:
            # The counts come last, so they show that a stream without a reason for its end is whole.
            self._ending = self._ending or ("stop" if self._usage and self._has_begun else None)
            return
        choice, self._has_begun = piece.choices[0], True
        whole = getattr(choice, "message", None)
        said = getattr(choice, "delta", None) or whole
        self._error = getattr(choice, "error", None) or self._error
        self._ending = choice.finish_reason or self._ending or ("stop" if said is whole is not None else None)
        self._is_refused |= bool(getattr(said, "refusal", None))
        content = getattr(said, "content", None) or ""
        parts = [content] if isinstance(content, str) else [each["text"] for each in content if each["type"] == "text"]
        self._text += parts
        self._count(*parts, getattr(said, "reasoning_content", None) or getattr(said, "reasoning", None))

    def add_event(self, event: Any) -> None:
        """A `ResponseStreamEvent`. The last one holds the whole response."""
        self._has_begun = True
        self._count(getattr(event, "delta", None))
        if event.type == "error":
            self._error = event.to_dict(warnings=False)
        elif event.type in ("response.completed", "response.incomplete", "response.failed"):
            self.add_response(event.response)

    def add_response(self, response: Any) -> None:
        """A `Response`."""
        self._note(response, "input", "output")
        parts = [part for item in response.output or () if item.type == "message" for part in item.content]
        self._text = [part.text for part in parts if part.type == "output_text"]
        self._is_refused = any(part.type == "refusal" for part in parts)
        self._ending = getattr(response.incomplete_details, "reason", None) or response.status
        self._error = response.error and response.error.to_dict(warnings=False)

    def result(self) -> Answer | RequestFailure:
        if self._error:
            return self.broken_by(failure_in(200, {}, self._error))
        for limit, pattern in _ENDINGS.items():
            if re.fullmatch(pattern, str(self._ending).lower()):
                return Answer(
                    text="".join(self._text),
                    limit=limit or ("refused" if self._is_refused else None),
                    usage=self._used(),
                    served_model=encodable(str(self._served))[:200] if self._served else None,
                )
        cause = f"the server ended the reply with {self._ending!r}" if self._ending else "the reply has no end"
        return self.broken_by(RequestFailure(UNFINISHED, encodable(cause)))

    def broken_by(self, failure: RequestFailure) -> RequestFailure:
        """With what was generated until then, which is billed."""
        return replace(failure, usage=self._used()) if self._has_begun or self._usage else failure

    def _used(self) -> Usage:
        read, written = self._prompt_tokens, tokens_for(self._generated_bytes)
        return self._usage or Usage(prompt_tokens=read, completion_tokens=written, estimated_tokens=read + written)

    def _count(self, *texts: object) -> None:
        self._generated_bytes += sum(len(each.encode(errors="replace")) for each in texts if isinstance(each, str))

    def _note(self, piece: Any, read: str, written: str) -> None:
        """The two APIs have their own words for the tokens that are `read` and `written`."""
        self._served, usage = piece.model or self._served, piece.usage
        prompt, completion = _number(usage, f"{read}_tokens"), _number(usage, f"{written}_tokens")
        # Some servers leave reasoning out of the completion's count, though it is billed and in the total.
        hidden = max(0, _number(usage, "total_tokens") - prompt - completion)
        cached = _number(usage, f"{read}_tokens_details", "cached_tokens") or _number(usage, "prompt_cache_hit_tokens")
        if prompt + completion + hidden:
            self._usage = Usage(
                prompt_tokens=prompt,
                completion_tokens=completion + hidden,
                cached_tokens=min(cached, prompt),
                reasoning_tokens=_number(usage, f"{written}_tokens_details", "reasoning_tokens") or hidden,
            )


def _number(value: object, *path: str) -> int:
    for name in path:
        value = getattr(value, name, None)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else 0
