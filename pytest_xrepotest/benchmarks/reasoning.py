"""Takes a model's reasoning, and the tokens of its chat format, out of a reply."""

import re

_TAGS = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning)"
_OPENER = re.compile(rf"\s*(?:<({_TAGS})>|(\[THINK\]|◁think▷|<\|channel>thought))", re.IGNORECASE)
_CLOSER = re.compile(rf"</{_TAGS}>|\[/THINK\]|◁/think▷|<channel\|>", re.IGNORECASE)

_TOKEN = r"(?:<[|｜][\w▁]{1,30}[|｜]>|<end_of_turn>|<turn\|>|<eos>|</s>)"  # noqa: RUF001
_LAST_TOKEN = re.compile(rf"{_TOKEN}\Z")
#: A token after which the model has had its say, though a server may let it go on.
ENDS_TURN = re.compile(
    r"<[|｜](?:im_end|eo[tm](?:_id)?|return|end(?:[\w▁]{0,3}of[\w▁]{1,20})?)[|｜]>|<end_of_turn>|<turn\|>|<eos>|</s>",  # noqa: RUF001
    re.IGNORECASE,
)

# The headers of gpt-oss's messages, and what is left of them where a server drops special tokens.
_HEADER = re.compile(
    r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?"
    r"<\|channel\|>(?P<name>\w{1,20})(?P<rest>[^\n]{0,100}?)<\|message\|>"
    r"|assistant(?P<bare>final|analysis|commentary)"
)
_FIRST_BARE_HEADER = re.compile(
    r"\s*(?:(?P<bare>analysis)(?=\n|```|[A-Z][\w'’]*[,.:]? [^=(])|final(?=```))"  # noqa: RUF001
)


def without_reasoning(reply: str) -> str:
    return _without_last_tokens(_without_tagged(_final_channel(reply)))


def _final_channel(reply: str) -> str:
    """Of gpt-oss's channels, `final` holds the answer. The chat template may have written the first header."""
    first = _FIRST_BARE_HEADER.match(reply)
    channel = (first["bare"] or "final") if first else ""
    start = counted = first.end() if first else 0
    said: dict[str, list[str]] = {}
    backticks = 0
    for header in _HEADER.finditer(reply, start):
        backticks += reply.count("`", counted, header.start())
        counted = header.start()
        # A header can be a test's data. Reasoning may leave a fence open, so there it must be in quotes as well.
        if backticks % 2 and (channel != "analysis" or _is_quoted(reply, header)):
            continue
        said.setdefault(channel, []).append(reply[start : header.start()])
        is_tool_call = "to=" in (header["rest"] or "")
        channel = "analysis" if is_tool_call else header["name"] or header["bare"]
        start, backticks = header.end(), 0
    said.setdefault(channel, []).append(reply[start:])
    return "\n".join(said.get("final") or said.get("commentary") or said.get("", []))


def _without_tagged(reply: str) -> str:
    """A closer can stand alone, when the chat template wrote the opener. A tag in a string is just code."""
    start = 0
    while opener := _OPENER.match(reply, start):
        closer = (re.compile(f"</{opener[1]}>", re.IGNORECASE) if opener[1] else _CLOSER).search(reply, opener.end())
        start = closer.end() if closer else len(reply)
    kept: list[str] = []
    reasoning = False
    for line in reply[start:].split("\n"):
        closer = _CLOSER.search(line)
        if closer and reasoning:
            reasoning, line = False, line[closer.end() :]
        elif closer and _OPENER.match(line):
            line = line[closer.end() :]
        elif closer and not _is_quoted(line, closer):
            kept, line = [], line[closer.end() :]
        elif _OPENER.fullmatch(line.rstrip()):
            reasoning = True
        if not reasoning:
            kept.append(line)
    return "\n".join(kept)


def _without_last_tokens(reply: str) -> str:
    end = len(reply.rstrip())
    kept = len(reply)
    while token := _LAST_TOKEN.search(reply, max(end - 40, 0), end):
        kept = end = token.start()
        while end and reply[end - 1].isspace():
            end -= 1
    return reply[:kept]


def _is_quoted(text: str, found: re.Match[str]) -> bool:
    """Whether it stands between quotes on its line."""
    reach = 2000
    before = text[max(found.start() - reach, 0) : found.start()].rpartition("\n")[2]
    after = text[found.end() : found.end() + reach].partition("\n")[0]
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`") and not after.lstrip().startswith("```")
