"""Refuses documents that nest so deeply that reading or using them would overflow the stack."""

import json
from collections.abc import Callable
from typing import Any

MOST_LEVELS = 100
_TOO_DEEP = f"it is nested more than {MOST_LEVELS} levels deep"


def parse_json(text: str | bytes) -> Any:
    """Raise `ValueError`."""
    return within_depth(lambda: json.loads(text))


def within_depth(parse: Callable[[], Any]) -> Any:
    """A parser can get through a document that the code after it cannot, so the result is measured too."""
    try:
        document = parse()
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [document]
    for _ in range(MOST_LEVELS + 1):
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not holders:
            return document
        level = [inner for each in holders for inner in each]
    raise ValueError(_TOO_DEEP)
