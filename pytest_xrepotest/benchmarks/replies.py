"""Splits a model's reply into its fenced blocks and its prose, without its reasoning."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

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
_REASONING_TAGS = "think|thinking|thought|reasoning"
_OPENS_REASONING = re.compile(rf"\s*<({_REASONING_TAGS})>", re.IGNORECASE)
_CLOSES_REASONING = re.compile(rf"</({_REASONING_TAGS})>", re.IGNORECASE)
_OPENING_FENCE = re.compile(r"(?P<indent>[ \t>]*|[^`]*[:.] ?)(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
CLOSES_CODE = re.compile(r"\s*(end\b[\s)\]}]*|[)\]}][\s)\]};,]*|\?>)\s*((#|//).*)?$")


@dataclass(frozen=True)
class Block:
    tag: str
    code: str
    #: All that follows its opening fence, and the last line of prose before it.
    info: str = ""
    above: str = ""


def too_long(answer: Answer) -> Verdict | None:
    if len(answer.text) <= MOST_REPLY_CHARACTERS:
        return None
    return Verdict(outcome=Outcome.NO_CODE, reason=f"the reply has over {MOST_REPLY_CHARACTERS:,} characters")


def nothing_in(answer: Answer, wanted: str) -> Verdict:
    """`wanted` is a noun, such as `test`."""
    return Verdict(outcome=Outcome.NO_CODE, reason=_WHY_NOTHING[answer.limit].format(wanted))


def without_reasoning(reply: str) -> str:
    """A closer can stand alone, when the chat template wrote the opener. A tag in a string is just code."""
    while opener := _OPENS_REASONING.match(reply):
        closer = re.compile(f"</{opener[1]}>", re.IGNORECASE).search(reply)
        reply = reply[closer.end() :] if closer else ""
    kept: list[str] = []
    reasoning = False
    for line in reply.split("\n"):
        closer = _CLOSES_REASONING.search(line)
        if closer and reasoning:
            reasoning, line = False, line[closer.end() :]
        elif closer and _OPENS_REASONING.match(line):
            line = line[closer.end() :]
        elif closer and not _is_quoted(line, closer):
            kept, line = [], line[closer.end() :]
        elif _OPENS_REASONING.fullmatch(line.rstrip()):
            reasoning = True
        if not reasoning:
            kept.append(line)
    return "\n".join(kept)


def _is_quoted(line: str, found: re.Match[str]) -> bool:
    before, after = line[: found.start()], line[found.end() :]
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`") and not after.lstrip().startswith("```")


def split(reply: str) -> tuple[list[Block], list[str]]:
    """The fenced blocks, and the lines outside them. A fence that is never closed runs to the end."""
    blocks, prose = [], []
    lines = iter(reply.split("\n"))
    for line in lines:
        opening = _OPENING_FENCE.fullmatch(line)
        if opening is None:
            prose.append(line)
            continue
        tag = re.match(r"[\w+#-]*", opening["info"].strip(" {.").lower())
        margin = opening["indent"] if not opening["indent"].strip(" \t>") else ""
        above = next((each for each in reversed(prose) if each.strip()), "")
        code = _fenced_code(lines, opening["fence"], margin)
        blocks.append(Block(tag[0] if tag else "", code, opening["info"].strip(), above))
    return blocks, prose


def _fenced_code(lines: Iterator[str], fence: str, margin: str) -> str:
    code = []
    for raw in lines:
        line = raw.removeprefix(margin) if raw.strip() != margin.strip() else ""
        bare = line.strip()
        # A fence set further in is part of the code: a doc comment, or a string that holds Markdown.
        if bare.startswith(fence) and not bare.strip(fence[0]) and not line.startswith(("    ", "\t")):
            break
        if bare.endswith(fence) and _could_be_last(last := line.rstrip().rstrip(fence[0])):
            code.append(last)
            break
        code.append(line)
    return "\n".join(code).strip("\n")


def _could_be_last(line: str) -> bool:
    """Where indentation makes the blocks, the last line is any statement, but not a comment or an open string."""
    is_statement = re.fullmatch(r"\s+(assert .*|[\w.]+\(.*\)\s*)", line) is not None
    return bool(CLOSES_CODE.match(line)) or (is_statement and not any(line.count(quote) % 2 for quote in "\"'`"))
