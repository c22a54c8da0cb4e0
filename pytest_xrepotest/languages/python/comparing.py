"""Runs a harness with the function on one side and a copy of the original, the reference, on the other."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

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


class _Caller(BaseModel):
    caller: str


def holder_of(function: Function) -> str:
    """The name of what is copied: the function, or the outermost definition around it."""
    around = [each for each in ancestors(function.node) if each.type in ("class_definition", "function_definition")]
    return field_text(around[-1], "name") if around else function.name


class Comparison:
    def __init__(self, sandbox: Sandbox, runner: Runner, original: Focal) -> None:
        assert isinstance(runner, PytestRunner)
        self._sandbox, self._runner, self.original = sandbox, runner, original
        self._calls = f"{sandbox.paths.out}/calls"

    def runner(self, *, seed: int = 0, observes: bool = False, is_rewritten: bool = False) -> Runner:
        """`seed` is for `random`. A run that `observes` notes the reference's calls rather than its callers."""
        original, staged = self.original, f"{self._sandbox.paths.stage}/original"
        fields = {"original": staged, "original_line": original.function.start_line, "recorded_calls": self._calls}
        control = _CONTROL.format(name=holder_of(original.function))
        job = {**fields, "seed": seed, "observes": observes, "is_rewritten": is_rewritten}
        return self._runner.extended(original, job, {staged: original.source}, control)

    def callers(self) -> set[str]:
        """Who called the reference in the last run: `test`, `function` or both."""
        return {each.caller for line in self._lines() for each in _read(_Caller, line)}

    def calls(self) -> list[Call]:
        return [call for line in self._lines() for call in _read(Call, line)]

    def _lines(self) -> list[str]:
        return encodable((self._sandbox.read(self._calls) or b"").decode(errors="replace")).split("\n")


_Note = TypeVar("_Note", bound=BaseModel)


def _read(kind: type[_Note], line: str) -> Iterator[_Note]:
    """A test can write there too, so any line may come."""
    with suppress(ValidationError):
        yield kind.model_validate_json(line)
