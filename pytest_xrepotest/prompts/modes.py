"""The built-in prompt modes. Each puts context before the standard prompt."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.prompts.budget import most_that_fits
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Prompt, Task, tokens_in
from pytest_xrepotest.settings import Prompting

_TEST_OR_VENDORED = re.compile(
    r"/(tests?|spec|testdata|vendor|node_modules)/|_(test|spec)\.\w+$|Test\.php$|/tests\.rs$"
)
#: For a slice, where no budget is given.
_SLICE_TOKENS = 6000


def standard(task: Task, standard: Prompt, language: Language) -> Prompt:
    return standard


def file_context(prompting: Prompting, task: Task, standard: Prompt, language: Language) -> Prompt:
    lines = language.without_tests(task.file_content).replace("\r\n", "\n").rstrip("\n").split("\n")
    first = task.focal_code.strip().split("\n")[0].strip()
    centre = next((number for number, line in enumerate(lines) if first in line), 0)

    def around_the_function(count: int) -> str:
        start = max(0, min(centre - count // 2, len(lines) - count))
        source = "\n".join(lines[start : start + count])
        return render("file.md.jinja", task=task, language=language, source=source, whole=count == len(lines))

    return most_that_fits(
        standard, around_the_function, len(lines) if task.file_content else 0, prompting.prompt_budget
    )


def lsp_context(prompting: Prompting, task: Task, standard: Prompt, language: Language) -> Prompt:
    component = task.function_component.model_extra or {}
    if not component.keys() & {"argument_definitions_lsp", "focal_method_analysis"}:
        raise _lacks(task, "lsp_context", "function_component.argument_definitions_lsp")
    # The function itself is in the prompt already, and one snippet often answers for several names.
    unique = {"".join(task.focal_code.split()): ("", "")}
    for kind, code in _lsp_snippets(component):
        if isinstance(code, str) and code.strip():
            unique.setdefault("".join(code.split()), (kind, code))
    snippets = list(unique.values())[1:]

    def first(count: int) -> str:
        return render("lsp.md.jinja", language=language, snippets=snippets[:count])

    return most_that_fits(standard, first, len(snippets), prompting.prompt_budget)


def retrieved(prompting: Prompting, mode: str, key: str, task: Task, standard: Prompt, language: Language) -> Prompt:
    if key not in (task.model_extra or {}):
        raise _lacks(task, mode, key)
    found = _records((task.model_extra or {})[key])
    sizes = {place.get("window_size") for window in found for place in _records(window.get("metadata"))} - {None}
    if prompting.context_size and sizes and prompting.context_size not in sizes:
        raise UsageError(f"task {task.task_id} has windows of {sizes.pop()} lines, not {prompting.context_size}")
    windows = [str(each["context"]) for each in found if each.get("context") and not _is_off_limits(each)]
    windows = windows[: prompting.top_k]

    def best(count: int) -> str:
        return render("retrieved.md.jinja", language=language, windows=windows[:count])

    return most_that_fits(standard, best, len(windows), prompting.prompt_budget)


def sliced(prompting: Prompting, task: Task, standard: Prompt, language: Language) -> Prompt:
    if "sliced_context" not in (task.model_extra or {}):
        raise _lacks(task, "sliced", "sliced_context")
    found = _records((task.model_extra or {})["sliced_context"])
    nearest_first = sorted(range(len(found)), key=lambda index: found[index].get("rank", index))

    def nearest(count: int) -> str:
        return render("sliced.md.jinja", language=language, pieces=[found[at] for at in sorted(nearest_first[:count])])

    return most_that_fits(standard, nearest, len(found), prompting.prompt_budget or tokens_in(standard) + _SLICE_TOKENS)


def _lsp_snippets(component: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """The most useful kind first, since a budget drops from the end."""
    for argument in _records(component.get("argument_definitions_lsp")):
        yield from (("type", each.get("definition")) for each in _records(argument.get("definitions")))
    tokens = [
        token for each in _records([component.get("focal_method_analysis")]) for token in _records(each.get("tokens"))
    ]
    yield from (("definition", each.get("code")) for token in tokens for each in _records([token.get("definition")]))
    yield from (("reference", each.get("code")) for token in tokens for each in _records(token.get("references")))


def _is_off_limits(window: Mapping[str, Any]) -> bool:
    """The published windows come from tests too, which may hold the very answer."""
    paths = ["/".join(map(str, place.get("fpath_tuple") or ())) for place in _records(window.get("metadata"))]
    return bool(paths) and all(map(_TEST_OR_VENDORED.search, paths))


def _records(value: object) -> Sequence[Mapping[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _lacks(task: Task, mode: str, key: str) -> UsageError:
    return UsageError(
        f"the mode {mode} needs `{key}`, which task {task.task_id} lacks; "
        "finding it takes the task's repository, and a language with an outline"
    )
