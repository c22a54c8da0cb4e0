"""Declares the standard libraries that a test uses, since `Pkg.test` offers only those that a project names."""

import json
import re
from collections.abc import Collection

from pytest_xrepotest.languages.julia.installing import (
    PROJECT_FILES,
    STANDARD_LIBRARIES,
    needed_by_tests,
    project_table,
)
from pytest_xrepotest.languages.kit.manifests import inside, table
from pytest_xrepotest.protocols import Files


def declaring(files: Files, root: str, used: Collection[str]) -> dict[str, bytes]:
    """The project file that must change, if one must."""
    project = project_table(files, root)
    known = {*needed_by_tests(files, root), *table(project, "deps")}
    missing = sorted(STANDARD_LIBRARIES.keys() & set(used) - known)
    own, outer = (
        [path for name in PROJECT_FILES if (path := inside(at, name)) in files] for at in (f"{root}/test", root)
    )
    if not missing or not (own or outer):
        return {}
    path = (own or outer)[0]
    text = files[path].decode(errors="surrogateescape")
    listed = table(project_table(files, inside(root, "test")), "deps") if own else table(project, "extras")
    for name in missing:
        if name not in listed:
            text = _with_line(text, "deps" if own else "extras", f'{name} = "{STANDARD_LIBRARIES[name]}"')
    if not own:
        names = json.dumps(missing)
        text, found = re.subn(
            r"(?m)^(test\s*=\s*\[)(\s*\])?", lambda old: old[1] + names[1:-1] + ("]" if old[2] else ", "), text
        )
        text = text if found else _with_line(text, "targets", f"test = {names}")
    return {path: text.encode(errors="surrogateescape")}


def _with_line(text: str, section: str, line: str) -> str:
    """Pkg keeps a section's lines sorted."""
    found = re.search(rf"(?m)^\[{section}\].*\n((?:\w.*(?:\n|\Z))*)", text)
    if found is None:
        return f"{text.rstrip()}\n\n[{section}]\n{line}\n".lstrip()
    lines = found[1].splitlines()
    lines.insert(sum(each < line for each in lines), line)
    return text[: found.start(1)] + "".join(f"{each}\n" for each in lines) + text[found.end(1) :]
