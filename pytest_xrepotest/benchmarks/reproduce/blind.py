"""The mode `blind`: the code that the fix changes, as it was before, and no issue."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.benchmarks.patch.tasks import FIX
from pytest_xrepotest.benchmarks.reproduce import TEMPLATES
from pytest_xrepotest.benchmarks.reproduce.lines import changed_functions, without_comments
from pytest_xrepotest.benchmarks.reproduce.versions import Versions
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.outlines import comments_above, documentation
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Function, Language, Outline
from pytest_xrepotest.records import Prompt, Task, encodable
from pytest_xrepotest.store.archives import tree_of

NAME = "blind"


class _Piece(NamedTuple):
    path: str
    #: The package or the class that holds it.
    places: list[str]
    code: str


def blind(task: Task, standard: Prompt, language: Language) -> Prompt:
    if task.repository_folder is None:
        return Prompt(system=standard.system, user=render(TEMPLATES / "blind.md.jinja", task=task, pieces=[]))
    if (outline := language.outline) is None:
        raise UsageError(f"the mode blind needs a plugin that finds the functions of task {task.task_id}")
    fix = PullRequest.model_validate_json(task.attachments[FIX]())
    versions = Versions(tree_of(task.repository_folder), fix, language)
    before, after = versions.plain.before, versions.plain.after
    old = [path for path in versions.sources if path in before]
    paths = [path for path in old if role_of(path, outline) == "code"] or old
    pieces = [
        _Piece(path, _places(each), _with_documentation(before[path], each.node, documentation(outline, each)))
        for path in paths
        for each in changed_functions(language, before[path], after.get(path, b""))
    ]
    # A fix may change only a constant, or only add something.
    pieces = pieces or [
        _Piece(path, [], _with_documentation(before[path], node, None))
        for path in paths
        for node in _changed_declarations(language, outline, before[path], after.get(path, b""))
    ]
    pieces = pieces or [
        _Piece(path, [], language.without_tests(before[path].decode(errors="replace"))) for path in paths
    ]
    user = render(TEMPLATES / "blind.md.jinja", task=task, pieces=pieces, tag=language.fence_tags[0])
    return Prompt(system=standard.system, user=encodable(user))


def _places(function: Function) -> list[str]:
    keys = ("package", "module", "namespace")
    places = [f"the {key} `{function.metadata[key]}`" for key in keys if function.metadata.get(key)]
    owner = function.metadata.get("class_signature") or function.metadata.get("class_name")
    return [*places, f"`{' '.join(owner.split())}`"] if owner else places


def _with_documentation(source: bytes, node: Node, described: Node | None) -> str:
    first = described if described and described.start_byte < node.start_byte else node
    start = [first, *comments_above(first)][-1].start_byte
    return source[source.rfind(b"\n", 0, start) + 1 : node.end_byte].decode(errors="replace")


def _changed_declarations(language: Language, outline: Outline, old: bytes, new: bytes) -> Iterator[Node]:
    """The innermost ones."""
    kept = [without_comments(each.node).split() for each in outline.declarations(language.parse(new))]
    nodes = dict.fromkeys(each.node for each in outline.declarations(language.parse(old)))
    found = [node for node in nodes if without_comments(node).split() not in kept]
    for node in found:
        if not any(node.start_byte < other.start_byte < node.end_byte for other in found):
            yield node
