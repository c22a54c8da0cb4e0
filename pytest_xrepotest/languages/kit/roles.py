"""Tells a repository's own code from its tests, its examples, and what it copied or generated."""

import re
from typing import Literal

from pytest_xrepotest.protocols import Outline

Role = Literal["code", "test", "vendored", "generated", "example"]

_FOLDERS: dict[Role, str] = {
    "test": r"(^|/)(_*tests?_*|test[-_]?(data|suite|cases|utils?)|(unit|integration)[-_]?tests?|fixtures)/",
    "vendored": r"(^|/)(_?vendor(ed)?|(third|3rd)[-_]?party|node_modules|site-packages|bower_components|\.\w+)/",
    "generated": r"^(build|dist|target)/|(^|/)_?generated/|[._]generated\.\w+$",
    "example": r"(^|/)_?(examples?|demos?|docs?|bench(es|marks?)?|fuzz)/",
}
_GENERATED_MARK = re.compile(
    rb"^\W{1,6}.{0,80}(@generated|(auto-?|automatically |code |was |is )generated (by|from|code|file)|do not edit)",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD_BYTES = 1500


def is_vendored(path: str) -> bool:
    return re.search(_FOLDERS["vendored"], path, re.IGNORECASE) is not None


def role_of(path: str, outline: Outline | None, subfolder: str = "", source: bytes = b"") -> Role:
    """The names above a `subfolder` that a user chose say nothing. A file's `source` may say that it is generated."""
    path = path.removeprefix(f"{subfolder}/")
    own = (
        {"test": outline.test_files, "generated": outline.generated_files, "example": outline.scripts}
        if outline
        else {}
    )
    for role, folders in _FOLDERS.items():
        if re.search(folders, path, re.IGNORECASE) or (own.get(role) and re.search(own[role], path)):
            return role
    return "generated" if _GENERATED_MARK.search(source[:_HEAD_BYTES]) else "code"
