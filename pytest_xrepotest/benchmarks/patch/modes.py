"""Shows a model the repository: its paths, and as much source as fits, the most like the issue first."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.patch import TEMPLATES
from pytest_xrepotest.languages.kit.roles import Role, is_vendored, role_of
from pytest_xrepotest.prompts.budget import most_that_fits
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import Prompt, Task, encodable, tokens_in
from pytest_xrepotest.settings import Prompting
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.trees import Link

#: The tokens that the repository may take where no budget is given.
_TOKENS = 24_000
_LINES_IN_A_PART = 80
_PATHS_FOR_A_PART, _MOST_PATHS = 40, 400
#: A larger file, or a part with longer lines, is data.
_MOST_FILE_BYTES, _MOST_PART_CHARACTERS = 1_000_000, 200 * _LINES_IN_A_PART
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")


@dataclass(frozen=True, order=True)
class _Part:
    path: str
    start: int
    end: int
    text: str
    is_last: bool

    @property
    def is_whole(self) -> bool:
        return self.is_last and not self.start


def with_repository(
    prompting: Prompting, task: Task, standard: Prompt, language: Language, *, roles: Collection[Role]
) -> Prompt:
    """The repository goes into the system prompt, which an agent does not get: it has the files themselves."""
    files = tree_of(task.repository_folder) if task.repository_folder else {}
    is_told = prompting.mode == "file_context"
    paths = task.metadata.get("required_files", ()) if is_told else _sources(files, language, roles)
    parts = _most_alike([part for path in paths for part in _parts(path, files[path])], task.focal_code)
    by_depth = sorted((path for path in files if not is_vendored(path)), key=lambda path: (path.count("/"), path))

    def best(count: int) -> str:
        listed = sorted(by_depth[: _MOST_PATHS if count == len(parts) else min(_MOST_PATHS, _PATHS_FOR_A_PART * count)])
        shown = {"listing": listed, "more": len(files) - len(listed), "parts": list(_joined(parts[:count]))}
        return encodable(render(TEMPLATES / "repository.md.jinja", **shown))

    budget = prompting.prompt_budget or (None if is_told else tokens_in(standard) + _TOKENS)
    context = most_that_fits(standard, best, len(parts), budget).user.removesuffix(standard.user).strip()
    return Prompt(system=f"{standard.system}\n\n{context}".strip(), user=standard.user)


def _sources(files: Files, language: Language, roles: Collection[Role]) -> list[str]:
    suffixes = language.outline.suffixes if language.outline else ("",)
    own = (path for path in files if path.endswith(suffixes))
    return [path for path in own if role_of(path, language.outline, source=files[path]) in roles]


def _parts(path: str, content: bytes) -> Iterator[_Part]:
    if isinstance(content, Link) or len(content) > _MOST_FILE_BYTES or b"\0" in content or not content.strip():
        return
    lines = content.decode(errors="replace").removesuffix("\n").split("\n")
    for start in range(0, len(lines), _LINES_IN_A_PART):
        end = min(start + _LINES_IN_A_PART, len(lines))
        if len(text := "\n".join(lines[start:end])) <= _MOST_PART_CHARACTERS:
            yield _Part(path, start, end, text, end == len(lines))


def _most_alike(parts: list[_Part], issue: str) -> list[_Part]:
    # Workers build no prompt, and need not pay for numpy.
    from pytest_xrepotest.prompts.context.bm25 import Bm25

    if not parts:
        return parts
    scores = Bm25(_words(f"{part.path} {part.text}") or [""] for part in parts).get_scores(_words(issue))
    return [parts[index] for index in sorted(range(len(parts)), key=lambda index: -scores[index])]


def _words(text: str) -> list[str]:
    """Whole names, and the words that they are made of."""
    return [word.lower() for word in (*re.findall(r"\w+", text), *_WORD.findall(text))]


def _joined(parts: Sequence[_Part]) -> Iterator[_Part]:
    """Sort the parts by their place, and join those that follow each other in a file."""
    numbered = enumerate(sorted(parts))
    for _, group in itertools.groupby(numbered, lambda at: (at[1].path, at[1].start // _LINES_IN_A_PART - at[0])):
        run = [part for _, part in group]
        yield _Part(run[0].path, run[0].start, run[-1].end, "\n".join(part.text for part in run), run[-1].is_last)
