"""The verdicts on a reply that holds nothing to judge."""

import re

from pytest_xrepotest.records import Answer, Outcome, Verdict

#: Real replies stay under a fiftieth of this.
MOST_REPLY_CHARACTERS = 2_000_000

_WHY_NOTHING = {
    "truncated": "the reply reached the token limit before any {}",
    "refused": "the model or a content filter refused",
    "context_exceeded": "the prompt is longer than the model's context",
    "missing": "there is no answer for this task",
    "out_of_time": "the agent ran out of time before it wrote a {}",
    "out_of_turns": "the agent ran out of turns before it wrote a {}",
    None: "the reply holds no code",
}
#: Most chat models refuse in words, with no sign from their provider.
_DECLINES = re.compile(
    r"\bI(?: can ?not| can't| won't| will not| must decline to|(?: am|'m) (?:not able|unable) to)"
    r" (?:help|assist|comply|fulfill?|provide|write|create|generate|do that)\b",
    re.IGNORECASE,
)
_OPENING_CHARACTERS = 300


def too_long(answer: Answer) -> Verdict | None:
    if len(answer.text) <= MOST_REPLY_CHARACTERS:
        return None
    return Verdict(outcome=Outcome.NO_CODE, reason=f"the reply has over {MOST_REPLY_CHARACTERS:,} characters")


def nothing_in(answer: Answer, wanted: str) -> Verdict:
    """`wanted` is a noun, such as `test`."""
    declines = _DECLINES.search(answer.text[:_OPENING_CHARACTERS].replace("\u2019", "'"))
    limit = answer.limit or ("refused" if declines else None)
    return Verdict(outcome=Outcome.NO_CODE, reason=_WHY_NOTHING[limit].format(wanted))


def is_refusal(verdict: Verdict) -> bool:
    return verdict.outcome is Outcome.NO_CODE and verdict.reason == _WHY_NOTHING["refused"]
