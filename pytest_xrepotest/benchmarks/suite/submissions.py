"""What a model delivers: files in a reply, or an archive in base64."""

import base64
import binascii
import re
from collections.abc import Iterator
from typing import Final

from pytest_xrepotest.benchmarks.fences import split
from pytest_xrepotest.benchmarks.reasoning import without_reasoning
from pytest_xrepotest.errors import BadArchive
from pytest_xrepotest.prompts.rendering import fenced
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Answer
from pytest_xrepotest.store.trees import Executable, Folder, is_file
from pytest_xrepotest.store.untrusted import checked_tree, inner_path, unpack_checked

#: In base64, a larger one would not fit in a row of the result files.
MOST_ARCHIVE_BYTES = 32 * 1024 * 1024
#: The answer of the model `reference`, where the real one is too large to pass around.
REFERENCE: Final = "the task's own reference"
_REFUSED = "refused: "
_GZIP_IN_BASE64 = "H4sI"
_LISTED_BYTES = 200_000
_PATH = r"[\w.@+~/-]*(?:[./][\w@+~-]+|Makefile)"
_IN_INFO = re.compile(rf"(?:^|[\s:=\"'])({_PATH})[\"']?\s*\}}?$")
_ABOVE = re.compile(
    rf"[\s#*>-]*(?:\d+\.\s+)?(?:[Ff]ile(?:name)?:?)?[\s*`]*({_PATH})[\s*`:]*|[^`]*`({_PATH})`[^`]*:[\s*]*"
)


def as_answer(archive: bytes | None) -> Answer:
    """An archive of None is one that was too large to read."""
    if archive is None or len(archive) > MOST_ARCHIVE_BYTES:
        return refusal(f"it is over {MOST_ARCHIVE_BYTES >> 20} MiB")
    return Answer(text=base64.b64encode(archive).decode(), form="archive")


def refusal(cause: str) -> Answer:
    return Answer(text=_REFUSED + cause, form="archive")


def text_to_judge(answer: Answer) -> str:
    """An archive, `REFERENCE`, or files as `listing` gives them. Empty if there is none of those."""
    if answer.form == "archive" and answer.text.startswith(_REFUSED):
        raise BadArchive(answer.text.removeprefix(_REFUSED))
    if answer.form == "archive" or answer.text.startswith(_GZIP_IN_BASE64):
        return answer.text
    if answer.form == "code" and answer.text == REFERENCE:
        return REFERENCE
    return "\n\n".join(_block(path, content) for path, content in sorted(_files_in(answer.text).items()))


def bundle_of(text: str) -> Files:
    if text.startswith("```"):
        return _files_in(text)
    try:
        return unpack_checked(base64.b64decode(text))
    except (binascii.Error, ValueError) as error:
        raise BadArchive(f"it is not in base64: {error}") from error


def listing(text: str, files: Files) -> str:
    """The submission as text, for people and for repair. It shows as many of an archive's text files as fit."""
    return text if text.startswith("```") else "\n\n".join(_listed(files))


def _listed(files: Files) -> Iterator[str]:
    room, left_out = _LISTED_BYTES, 0
    for path, content in sorted(files.items(), key=lambda item: (item[0].count("/"), item[0])):
        if is_file(content) and len(path) + len(content) <= room and b"\0" not in content:
            room -= len(path) + len(content)
            yield _block(path.encode(errors="replace").decode(), content)
        else:
            left_out += not isinstance(content, Folder)
    if left_out:
        yield f"({left_out} more files)"


def _block(path: str, content: bytes) -> str:
    return fenced(content.decode(errors="replace"), f"text {path}")


def _files_in(reply: str) -> Files:
    """A block's path follows its opening fence, or stands on the line above. Of two versions, the later counts."""
    files: dict[str, bytes] = {}
    last_above = None
    for block in split(without_reasoning(reply.replace("\r\n", "\n")))[0]:
        # A line names only the block that follows it.
        above = _ABOVE.fullmatch(block.above[:500]) if block.above != last_above else None
        last_above = block.above
        if found := _IN_INFO.search(block.info[:500]) or above:
            path = inner_path(found[found.lastindex or 1].removeprefix("/workspace/"))
            content = f"{block.code}\n".encode() if block.code else b""
            files[path] = Executable(content) if path.endswith(".sh") or content[:2] == b"#!" else content
    return checked_tree(files)
