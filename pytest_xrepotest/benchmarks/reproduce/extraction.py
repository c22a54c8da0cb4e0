"""Takes a diff and whole files out of a model's reply, and puts them into the repository."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.fences import Block, split
from pytest_xrepotest.benchmarks.patch.extraction import applied, extract_diff
from pytest_xrepotest.benchmarks.reasoning import without_reasoning
from pytest_xrepotest.benchmarks.reproduce.lines import without_comments
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.environments.patches import grafter_for
from pytest_xrepotest.errors import NotApplied
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import Answer
from pytest_xrepotest.store.trees import changed, file_in_the_way

_PATH = r"[\w./@+-]*[\w-]\.[A-Za-z]\w*"
#: A line that only names a file, as a heading or a comment does.
_LABEL = re.compile(
    rf"\W*?(?:(?:new )?(?:test )?(?:file(?:name)?|path)\W+?)?({_PATH})\W*(?:\(new file\)\W*)?", re.IGNORECASE
)
_COMMENT = re.compile(r"\A(?:<\?php\s+)?(?:#|//|/\*)(.*)")
_DIFF_TAGS = ("diff", "patch", "udiff")


@dataclass(frozen=True)
class Submission:
    diff: str | None
    #: Whole files, by the path that the reply gives them.
    files: Mapping[str, str]
    #: Tests for which it gives no path.
    loose: str | None

    @property
    def is_empty(self) -> bool:
        return not (self.diff or self.files or self.loose)

    def versions(self, base: Files, language: Language) -> Iterator[Files]:
        """The repository with the diff and the files, and then with the loose tests too. Raise `NotApplied`."""
        tree = base
        try:
            tree = applied(base, self.diff) if self.diff else base
        except NotApplied:
            # Beside whole files of tests, a diff is a suggestion for the fix.
            if not self.files and not self.loose:
                raise
        yield (tree := _with_files(tree, self.files, language))
        if self.loose and language.file_runner:
            yield _with_files(tree, {language.file_runner.place(base, self.loose): self.loose}, language)


def submission_in(reply: str, language: Language) -> Submission:
    diff = extract_diff(reply)
    if diff and reply.lstrip("\ufeff\n").startswith("diff --git "):
        return Submission(diff, {}, None)
    text = without_reasoning(reply.removeprefix("\ufeff").replace("\r\n", "\n"))
    blocks = split(text, language if language.outline else None)[0]
    code = [each for each in blocks if each.tag not in _DIFF_TAGS and not extract_diff(each.code) and each.code.strip()]
    paths = [_path_of(each, language) for each in code]
    files = {path: each.code for path, each in zip(paths, code, strict=True) if path}
    if not language.file_runner or any(map(language.defines_tests, files.values())):
        return Submission(diff, files, None)
    rest = "\n".join(f"````{each.tag}\n{each.code}\n````" for path, each in zip(paths, code, strict=True) if not path)
    loose = extract_test(Answer(text=rest if diff or files else text), "", language)
    return Submission(diff, files, loose if loose and (not diff or language.defines_tests(loose)) else None)


def _path_of(block: Block, language: Language) -> str | None:
    """From its fence, a comment in its first line, or the line above it."""
    comment = _COMMENT.match(block.code)
    labels = (_LABEL.fullmatch(each.strip()) for each in (comment[1] if comment else "", block.above))
    named = [*re.findall(_PATH, block.info), *(each[1] for each in labels if each)]
    if not named and language.outline and language.defines_tests(block.code):
        # A sentence may as well name the file that has the bug.
        mentioned = (each for each in re.findall(_PATH, block.above) if each.endswith(language.outline.suffixes))
        named = [each for each in mentioned if role_of(each, language.outline) == "test"][-1:]
    return posixpath.normpath(named[0]) if named else None


def _with_files(tree: Files, files: Mapping[str, str], language: Language) -> Files:
    if outside := [path for path in files if {"", "..", ".git"} & set(path.split("/"))]:
        raise NotApplied(f"{outside[0]} is no path inside the repository")
    tree = changed(tree, {path: _content(tree, path, code, language) for path, code in files.items()})
    if clash := file_in_the_way(tree):
        raise NotApplied(f"{clash} would be both a file and a folder")
    return tree


def _content(tree: Files, path: str, code: str, language: Language) -> bytes:
    """Where tests stand inside source files, a block of nothing but tests is added to the file that it names."""
    content, graft = f"{code.rstrip()}\n".encode(), grafter_for(path, language)
    is_source = path in tree and role_of(path, language.outline) != "test"
    if graft and is_source and not without_comments(language.parse(graft(content, b""))).strip():
        return tree[path] + b"\n" + content
    return content
