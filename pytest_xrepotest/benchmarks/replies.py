"""The verdicts on a reply that holds nothing to judge."""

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


def too_long(answer: Answer) -> Verdict | None:
    if len(answer.text) <= MOST_REPLY_CHARACTERS:
        return None
    return Verdict(outcome=Outcome.NO_CODE, reason=f"the reply has over {MOST_REPLY_CHARACTERS:,} characters")


def nothing_in(answer: Answer, wanted: str) -> Verdict:
    """`wanted` is a noun, such as `test`."""
    return Verdict(outcome=Outcome.NO_CODE, reason=_WHY_NOTHING[answer.limit].format(wanted))
