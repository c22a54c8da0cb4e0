"""Asks for a docstring that says enough to write a function that passes its equivalence test."""

import ast

from pytest_xrepotest.benchmarks.equivalence import TEMPLATES
from pytest_xrepotest.benchmarks.equivalence.extraction import extract_docstring
from pytest_xrepotest.benchmarks.equivalence.tasks import function_of, given
from pytest_xrepotest.benchmarks.equivalence.tests import EquivalenceBenchmark
from pytest_xrepotest.languages.python.candidates import parsed
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Answer, Prompt, Task, Verdict

#: A shorter line, such as `return result`, can occur in a docstring as plain English.
_TELLING_CHARACTERS = 16


class SpecificationPrompts(EquivalenceBenchmark):
    """It only lets the prompt modes add context to the prompt for a docstring. Its tasks come from `with_test`."""

    def prompt(self, task: Task, language: Language) -> Prompt:
        test, calls = given(task, "harness"), (task.model_extra or {})["calls"]
        return Prompt(
            system=render(TEMPLATES / "specify-system.md.jinja"),
            user=render(TEMPLATES / "specify.md.jinja", task=task, harness=test, calls=calls),
        )


def with_test(task: Task, verdict: Verdict) -> Task:
    update = {"harness": verdict.test, "calls": verdict.details.get("calls", []), "reference_answer": None}
    return task.model_copy(update=update)


def specification_in(answer: Answer, task: Task) -> str:
    """Raise `ValueError` with the reason if the reply has none that a model may be shown."""
    if (docstring := extract_docstring(answer, task)) is None:
        raise ValueError("the reply holds no docstring" + (f" ({answer.limit})" if answer.limit else ""))
    tree = parsed(function_of(task))
    known = _squeezed((tree and ast.get_docstring(tree)) or "")
    body = tree.body[bool(known) :] if tree else []
    lines = {_squeezed(line) for statement in body for line in ast.unparse(statement).split("\n")}
    telling = [line for line in lines if len(line) >= _TELLING_CHARACTERS and line not in known]
    if 2 * sum(line in _squeezed(docstring) for line in telling) > len(telling):
        raise ValueError("the docstring quotes the body")
    return docstring


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace('"', "'")
