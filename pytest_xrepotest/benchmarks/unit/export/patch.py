"""Changed files, as a patch."""

import difflib
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    repository: str
    path: str
    #: None for a new file.
    old: bytes | None
    new: bytes


def patch_of(change: Change, path: str) -> bytes:
    """As `git apply` takes it."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", each or b"") for each in (change.old, change.new))
    before, after = (b'"%s/%s"' % (side, re.sub(rb'["\\]', rb"\\\g<0>", path.encode())) for side in (b"a", b"b"))
    if re.fullmatch(r"[\w./+-]+", path, re.ASCII):
        before, after = before[1:-1], after[1:-1]
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"/dev/null" if change.old is None else before, after)
    body = b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    mode = b"new file mode 100644\n" if change.old is None else b""
    return b"diff --git %s %s\n%s%s" % (before, after, mode, body)
