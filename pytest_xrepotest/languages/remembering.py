"""Works out once what many tasks of a repository ask of its files."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from pytest_xrepotest.protocols import Files

_Keys = ParamSpec("_Keys")
_Value = TypeVar("_Value")


def remembered(make: Callable[Concatenate[Files, _Keys], _Value]) -> Callable[Concatenate[Files, _Keys], _Value]:
    """Tasks come repository by repository, so only the latest one's values are kept. Callers must not change them."""
    latest: list[tuple[Files, dict[object, _Value]]] = [({}, {})]

    def recall(files: Files, /, *keys: _Keys.args, **named: _Keys.kwargs) -> _Value:
        known, values = latest[0]
        if known is not files:
            values = {}
            latest[0] = files, values
        if (key := (keys, *named.items())) not in values:
            values[key] = make(files, *keys, **named)
        return values[key]

    return recall
