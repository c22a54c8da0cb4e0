"""Keeps a prompt within a budget by giving up context. The task's own text is never cut."""

from bisect import bisect_right
from collections.abc import Callable

from pytest_xrepotest.records import Prompt, tokens_in


def most_that_fits(standard: Prompt, context: Callable[[int], str], pieces: int, budget: int | None) -> Prompt:
    """`context(n)` gives the text of the n most useful pieces, which goes before the task."""

    def with_pieces(count: int) -> Prompt:
        return Prompt(system=standard.system, user=f"{context(count)}\n\n{standard.user}") if count else standard

    return most_within(budget, with_pieces, pieces)


def most_within(budget: int | None, with_pieces: Callable[[int], Prompt], pieces: int) -> Prompt:
    """The prompt with as many of the pieces as fit, or with none."""
    if budget is None:
        return with_pieces(pieces)
    return with_pieces(bisect_right(range(1, pieces + 1), budget, key=lambda count: tokens_in(with_pieces(count))))


def trimmed(prompt: Prompt, standard: Prompt, budget: int | None) -> Prompt:
    """For a plugin's mode, of whose context we know only that it comes before the standard text."""
    before, task, after = prompt.user.partition(standard.user)
    if budget is None or tokens_in(prompt) <= budget or not task:
        return prompt
    lines = before.rstrip().split("\n")

    def first_lines(count: int) -> str:
        kept = lines[:count]
        is_in_a_fence = sum(line.startswith("```") for line in kept) % 2
        return "\n".join([*kept, "```"] if is_in_a_fence else kept)

    return most_that_fits(Prompt(system=prompt.system, user=task + after), first_lines, len(lines), budget)
