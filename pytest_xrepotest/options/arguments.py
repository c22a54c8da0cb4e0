"""Turns a wrong call of the Python API into a `UsageError`."""

import functools
import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from pytest_xrepotest.errors import UsageError

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


def checks_arguments(function: Callable[_Parameters, _Value]) -> Callable[_Parameters, _Value]:
    """Against its signature, and against each annotation's outer type."""
    signature = inspect.signature(function)
    kinds = {
        name: _classes_in(each.annotation)
        for name, each in signature.parameters.items()
        if each.annotation not in (each.empty, Any)
    }

    @functools.wraps(function)
    def checking(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> _Value:
        try:
            given = signature.bind(*arguments, **named).arguments
        except TypeError as error:
            raise UsageError(f"{function.__qualname__.removesuffix('.__init__')}: {error}") from None
        for name in filter(kinds.__contains__, given):
            of_type(name, given[name], *kinds[name])
        return function(*arguments, **named)

    return checking


def of_type(name: str, value: object, *kinds: type[_Value]) -> _Value:
    if not isinstance(value, kinds):
        allowed = " or ".join("None" if each is NoneType else each.__name__ for each in kinds)
        raise UsageError(f"{name} must be of the type {allowed}, not {value!r:.60}")
    return value


def _classes_in(annotation: Any) -> list[type]:
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return [get_origin(each) or each for each in choices]
