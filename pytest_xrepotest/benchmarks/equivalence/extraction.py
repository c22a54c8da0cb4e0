"""Takes a function, or its docstring, out of a model's reply."""

import ast
import inspect
import re
import warnings
from contextlib import suppress

from pytest_xrepotest.benchmarks.fences import is_whole, split
from pytest_xrepotest.benchmarks.reasoning import without_reasoning
from pytest_xrepotest.languages.kit.syntax import text
from pytest_xrepotest.languages.python import Python, syntax
from pytest_xrepotest.records import Answer, Task

_STARTS_CODE = re.compile(r"(?m)^[ \t]*(?:(?:async )?def \w+\(|class \w+[(:]|@[\w.]+|import \w|from [\w.]+ import )")


def extract_function(answer: Answer, task: Task) -> str | None:
    """The last block that defines it, after the imports and helpers before it. Other code is kept to be refused."""
    if answer.form == "code":
        return answer.text.replace("\r\n", "\n") if answer.text.strip() else None
    blocks = _code_in(answer.text)
    defines = re.compile(rf"\bdef\s+{re.escape(task.function_name)}\b").search
    last = max((index for index, block in enumerate(blocks) if defines(block)), default=None)
    if last is None:
        return blocks[-1] if blocks else None
    is_indented = blocks[last][:1].isspace()
    helpers = [each for each in blocks if not is_indented and not defines(each) and Python().is_helper(each)]
    return "\n\n\n".join([*(each for each in helpers if not Python.defines_tests(each)), blocks[last]])


def extract_docstring(answer: Answer, task: Task) -> str | None:
    """The docstring of the function's last definition, or a string that is alone in its block."""
    for block in reversed(_code_in(answer.text)):
        functions = [each for each in syntax.functions(block.encode()) if each.name == task.function_name]
        found = syntax.docstring(syntax.definition_in(functions[-1].node)) if functions else None
        with suppress(SyntaxError, ValueError, MemoryError, RecursionError, TypeError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = ast.literal_eval(f"({text(found) if found else block.strip()}\n)")
            if isinstance(value, str) and value.strip():
                return inspect.cleandoc(value).strip()
    return None


def _code_in(reply: str) -> list[str]:
    blocks, prose = split(without_reasoning(reply.removeprefix("\ufeff").replace("\r\n", "\n")), Python())
    if fenced := [each.code for each in blocks if each.tag in ("", *Python.fence_tags) and each.code.strip()]:
        return fenced
    if strays := [each.code for each in blocks if _STARTS_CODE.search(each.code) and is_whole(each.code, Python())]:
        return strays
    unfenced = "\n".join(prose)
    start = _STARTS_CODE.search(unfenced)
    if start is None:
        return []
    # A sentence at the left margin ends the code.
    return [re.split(r"\n[A-Z][a-z]*,? [a-z`]", unfenced[start.start() :], maxsplit=1)[0].rstrip()]
