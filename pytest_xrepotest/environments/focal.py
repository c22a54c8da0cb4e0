"""Finds a task's function in its file."""

from pytest_xrepotest.errors import HarnessError, Unrunnable
from pytest_xrepotest.protocols import Focal, Function, Language, Sandbox
from pytest_xrepotest.records import Task


def focal_in(sandbox: Sandbox, language: Language, task: Task) -> Focal:
    """Also protects its file, since a test that rewrote it would be judged on another function."""
    path = f"{sandbox.paths.repo}/{task.path_in_repository}"
    sandbox.protect(path)
    return locate(language, task, sandbox.read(path))


def locate(language: Language, task: Task, source: bytes | None) -> Focal:
    """Search by its text, since some records count lines from 0. Line numbers only tell equal functions apart.

    Raise `Unrunnable` if the text is there, but no function is found in it.
    """
    if source is None:
        raise HarnessError(f"the repository has no file {task.file_path}")
    wanted = _squeezed(task.focal_code)
    functions = language.functions(source)
    matches = [function for function in functions if _squeezed(function.text) == wanted]
    # A record cut by lines can hold a little more or less: an attribute, a modifier, a comment.
    matches = matches or [function for function in functions if _overlaps(function, task, wanted)]
    is_there = not matches and wanted in _squeezed(source.decode(errors="replace"))
    if is_there and task.function_name.rpartition(".")[2] in wanted:
        raise Unrunnable(f"the {language.title} grammar cannot read {task.function_name} in {task.file_path}")
    if not matches:
        raise HarnessError(f"{task.file_path} does not hold the task's text of {task.function_name}")
    near = task.function_component.start_line
    return Focal(task.path_in_repository, source, min(matches, key=lambda function: abs(function.start_line - near)))


def was_edited(language: Language, task: Task, source: bytes) -> bool:
    """Whether the function is in the task's copy of the file and not in `source`. `locate` would let it grow a bit."""
    if not task.file_content or task.file_content == source.decode(errors="replace"):
        return False
    before, now = (
        {_squeezed(function.text) for function in language.functions(each)}
        for each in (task.file_content.encode(), source)
    )
    return _squeezed(task.focal_code) in before - now


def _overlaps(function: Function, task: Task, wanted: str) -> bool:
    if function.name not in task.function_name and task.function_name not in function.name:
        return False
    text = _squeezed(function.text)
    return text in wanted or (wanted in text and 2 * len(wanted) > len(text))


def _squeezed(code: str) -> str:
    return "".join(code.split())
