"""The four checks that a merged change must pass to become a task. Each raises `Dropped` with its reason."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pytest_xrepotest.curation.pulls.merges import Pull
from pytest_xrepotest.curation.pulls.paths import Paths, modules_of
from pytest_xrepotest.curation.pulls.records import Dropped, Layer
from pytest_xrepotest.protocols import Files

_CLOSING = re.compile(r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)):?\s+(?:issue\s*)?#(\d+)", re.I)
#: Neither another repository's `owner/name#1` nor an entity such as `&#39;`.
_MENTION = re.compile(r"(?:(?<![\w&/])#|\bissue ?#?)(\d+)\b", re.IGNORECASE)
_INTENT = re.compile(
    r"\b(fix(e[sd]|ing)?\b|clos(e[sd]?|ing)\b|resolv|refactor|implement|architect|redesign|migrat|replac)", re.I
)
#: For languages without a parser here. Prose can hold these words too, but hardly at the start and before a bracket.
_DEFINED = re.compile(
    r"^\s*(?:\w+\s+){0,3}?(?:def|class|func?|fn|function|interface|struct)\s+(\w+)\s*(?:[(<{:]|extends|implements)",
    re.M,
)


@dataclass(frozen=True)
class Thresholds:
    min_files: int = 5
    min_modules: int = 2
    min_layers: int = 2
    min_description: int = 30
    #: What ties a change to a purpose: a linked issue, or that or a word such as "fix", or nothing.
    linkage: str = "keyword"
    max_leaked_names: int = 0
    #: Shorter names are mostly plain words.
    min_name_length: int = 5

    def check_files(self, changed: Sequence[str]) -> None:
        _require("files", changed, max(self.min_files, 1), "changed files")
        _require("files", modules_of(changed), self.min_modules, "modules")

    def check_layers(self, layers: Sequence[Layer]) -> None:
        _require("layers", layers, self.min_layers, f"layers ({', '.join(layers) or 'only prose'})")

    def check_linkage(self, pull: Pull, description: str, issue: int | None) -> None:
        _require("linkage", description, max(self.min_description, 1), "characters of description")
        if self.linkage == "none" or issue is not None:
            return
        if self.linkage == "issue":
            raise Dropped("linkage", "it names no issue")
        if not _INTENT.search(f"{pull.title}\n{pull.body}"):
            raise Dropped("linkage", "it names no issue, and no purpose such as a fix")

    def check_leakage(self, description: str, new_names: Iterable[str]) -> None:
        words = set(re.findall(r"\w+", description.lower()))
        leaked = sorted({name for name in new_names if len(name) >= self.min_name_length and name.lower() in words})
        if len(leaked) > self.max_leaked_names:
            raise Dropped("leakage", f"the description names what the fix defines: {', '.join(leaked)}")


def issues_of(pull: Pull, repository: str) -> list[int]:
    """The issues that a pull request names, by number or by link. Those that it closes come first."""
    link = rf"https?://[\w.:-]+/{re.escape(repository)}/(?:-/)?issues/(?=\d)"
    said = re.sub(link, "#", f"{pull.title}\n{pull.body}", flags=re.IGNORECASE)
    numbers = (int(each) for each in (*_CLOSING.findall(said), *_MENTION.findall(said)) if len(each) < 10)
    return [number for number in dict.fromkeys(numbers) if number not in (0, pull.number)]


def new_names(paths: Paths, changed: Sequence[str], before: Files, after: Files) -> set[str]:
    """What the changed code defines and did not mention before. An issue may well name the function that is broken."""
    code = list(filter(paths.is_code, changed))
    known = {word for path in code for word in re.findall(r"\w+", before.get(path, b"").decode(errors="replace"))}
    defined = (name for path in code if path in after for name in _defined(paths, path, after[path]))
    return {words[-1] for name in defined if (words := re.findall(r"\w+", name))} - known


def _defined(paths: Paths, path: str, source: bytes) -> Iterator[str]:
    language = paths.language(path)
    if language and language.outline:
        yield from (each.name for each in language.functions(source))
        yield from (each.name for each in language.outline.declarations(language.parse(source)) if each.is_type)
    else:
        yield from _DEFINED.findall(source.decode(errors="replace"))


def _require(gate: str, found: Sequence[object], least: int, what: str) -> None:
    if len(found) < least:
        raise Dropped(gate, f"{what}: {len(found)}, under {least}")
