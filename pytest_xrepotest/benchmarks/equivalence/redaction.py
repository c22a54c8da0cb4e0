"""A task as it may be shown to a model that has to write the function."""

from pytest_xrepotest.benchmarks.equivalence.tasks import given, shown_focal
from pytest_xrepotest.languages.python.splicing import margin_of, stub
from pytest_xrepotest.records import FunctionComponent, Task


def without_body(task: Task) -> Task:
    """The task is built anew from the fields that are safe, since a task file can hold the body under any key."""
    focal = shown_focal(task)
    function, source = focal.function, focal.source
    blank = stub(function, given(task, "specification"))
    body = "".join(function.text.split())
    pieces = (task.model_extra or {}).get("sliced_context")
    context = {}
    if isinstance(pieces, list):
        context["sliced_context"] = [each for each in pieces if body not in "".join(_code_of(each).split())]
    return Task(
        task_id=task.task_id,
        language=task.language,
        function_name=task.function_name,
        file_path=task.file_path,
        focal_code=margin_of(function) + blank,
        file_content=source[: function.node.start_byte].decode() + blank + source[function.node.end_byte :].decode(),
        function_component=FunctionComponent(name=function.name, signature=function.signature),
        metadata=dict(function.metadata),
        **context,
    )


def _code_of(piece: object) -> str:
    return str(piece.get("code") if isinstance(piece, dict) else piece)
