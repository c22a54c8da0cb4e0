"""Runs a harness with the function on one side and a copy of the original, the reference, on the other."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text
from pytest_xrepotest.languages.python.runner import PytestRunner
from pytest_xrepotest.protocols import Focal, Function, Runner, Sandbox
from pytest_xrepotest.records import encodable

_CONTROL = "def test_imports():\n    from fut_module import reference_{name}\n"


class Value(BaseModel):
    type: str
    #: Its `repr`, with the middle of a long one cut out.
    text: str


class Call(BaseModel):
    arguments: dict[str, Value]
    ending: Literal["returns", "raises", "yields"]
    result: Value


def holder_of(function: Function) -> str:
    """The name of what is copied: the function, or the outermost definition around it."""
    around = [each for each in ancestors(function.node) if each.type in ("class_definition", "function_definition")]
    return field_text(around[-1], "name") if around else function.name


class Comparison:
    def __init__(self, sandbox: Sandbox, runner: Runner, original: Focal) -> None:
        assert isinstance(runner, PytestRunner)
        self._runner, self.original = runner, original
        self._latest: Report | None = None

    def runner(self, *, seed: int = 0, observes: bool = False, is_rewritten: bool = False) -> Runner:
        """`seed` is for `random`. A run that `observes` notes the reference's calls rather than its callers."""
        original = self.original
        fields = {"original": original.source.hex(), "original_line": original.function.start_line}
        control = _CONTROL.format(name=holder_of(original.function))
        job = {**fields, "seed": seed, "observes": observes, "is_rewritten": is_rewritten}
        return self._runner.extended(job, control, self._keep)

    def callers(self) -> set[str]:
        """Who called the reference in the last run: `test`, `function` or both."""
        return set(self._latest.strings("caller")) if self._latest else set()

    def calls(self) -> list[Call]:
        return [call for note in (self._latest.values("call") if self._latest else ()) for call in _read(note)]

    def _keep(self, report: Report) -> None:
        self._latest = report


def _read(note: object) -> Iterator[Call]:
    with suppress(ValidationError):
        yield Call.model_validate_json(encodable(json.dumps(note, ensure_ascii=False)))
