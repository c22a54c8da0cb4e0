"""What a run's model calls are expected to use, before the first one is made."""

from collections.abc import Callable, Iterable
from statistics import fmean

from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import Answer, Usage, tokens_in
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.settings import Settings

#: The tokens of a reply, until one is at hand to go by.
_ASSUMED_REPLY = 1000


def forecast(
    model: ModelBase, questions: Iterable[Question], stored: Callable[[Question], Answer | None], settings: Settings
) -> str:
    """Empty if there is nothing to pay for."""
    if not (model.cacheable and model.is_billed):
        return ""
    calls = read = 0
    known: list[tuple[int, Usage]] = []
    for question in questions:
        if (answer := stored(question)) is None:
            calls, read = calls + 1, read + tokens_in(question.asked)
        elif answer.usage.prompt_tokens:
            known.append((tokens_in(question.asked), answer.usage))
    if not calls:
        return ""
    said = f"expected: {calls:,} model call{'' if calls == 1 else 's'}"
    if known:
        read = round(read * sum(usage.prompt_tokens for _, usage in known) / sum(size or 1 for size, _ in known))
        reply, basis = fmean(usage.completion_tokens for _, usage in known), f"going by {len(known):,} stored"
    else:
        reply = min(_ASSUMED_REPLY, settings.max_tokens or _ASSUMED_REPLY)
        basis = f"if a reply has {reply:,}"
    if known or model.reads_only_its_prompt:
        usage = Usage(prompt_tokens=read, completion_tokens=round(calls * reply))
        said += f", about {usage.prompt_tokens:,} tokens in and {usage.completion_tokens:,} out ({basis})"
        cost = settings.cost(usage)
        said += (
            "; the cost needs --xrepotest-input-price and --xrepotest-output-price"
            if cost is None
            else f", cost {cost:.4f}"
        )
    else:
        said += ", whose tokens are unknown until one has ended"
    return f"{said}; repair can add {settings.repair} more for each answer" if settings.repair else said
