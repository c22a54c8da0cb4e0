"""Picks the calls that say the most about a function."""

import itertools
from collections.abc import Sequence

from pytest_xrepotest.languages.python.comparing import Call

_MOST = 12


def chosen(calls: Sequence[Call]) -> list[Call]:
    """Take one call of each kind in turn, so that a rare type or error is not lost among the usual ones."""
    kinds: dict[object, dict[str, Call]] = {}
    for call in calls:
        kind = (call.ending, call.result.type, *((name, value.type) for name, value in call.arguments.items()))
        kinds.setdefault(kind, {}).setdefault(call.result.text, call)
    in_turns = itertools.zip_longest(*(each.values() for each in kinds.values()))
    return list(itertools.islice(filter(None, itertools.chain.from_iterable(in_turns)), _MOST))
