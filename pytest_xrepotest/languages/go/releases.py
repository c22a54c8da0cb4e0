"""A Go release becomes a module whose dependencies are vendored."""

import posixpath
import re
from collections.abc import Collection, Mapping

from pytest_xrepotest.languages.kit.manifests import folders_with, text_of
from pytest_xrepotest.protocols import Files, Packaging
from pytest_xrepotest.store.trees import without

#: What the `go` command assumes for a module that names no version. It is new enough to use a vendor folder.
_OLDEST_GO = (1, 16)
_MAJOR_VERSION = re.compile(r"[/.]v(\d+)$")


def _lay_out(own: Files, needed: Mapping[str, Files], _absent: Collection[str]) -> Files:
    if not (module := _module(own)):
        raise ValueError("it has no go.mod")
    files, required, listed = dict(without(_top_module(own), "go.sum", "go.work", "go.work.sum", "vendor")), "", ""
    for name, tree in sorted(needed.items()):
        path = _module(tree) or name
        version = f"v{found[1] if (found := _MAJOR_VERSION.search(path)) else 0}.0.0"
        kept = {f"{path}/{each}": text for each, text in _top_module(tree).items() if _is_built(each)}
        packages = sorted({posixpath.dirname(each) for each in kept if each.endswith(".go")})
        files |= {f"vendor/{each}": text for each, text in kept.items()}
        required += f"require {path} {version}\n"
        listed += "\n".join([f"# {path} {version}", f"## explicit; go {_go_version(tree)}", *packages, ""])
    files["go.mod"] = f"module {module}\n\ngo {_go_version(own)}\n\n{required}".encode()
    return {**files, "vendor/modules.txt": listed.encode()} if needed else files


def _module(files: Files) -> str:
    found = re.search(r'^module\s+"?([^\s"]+)', text_of(files, ".", "go.mod"), re.MULTILINE)
    return found[1] if found else ""


def _go_version(files: Files) -> str:
    found = re.search(r"^go\s+(\d+)\.(\d+)", text_of(files, ".", "go.mod"), re.MULTILINE)
    return "{}.{}".format(*max(_OLDEST_GO, (int(found[1]), int(found[2])) if found else _OLDEST_GO))


def _top_module(files: Files) -> Files:
    """An inner module has dependencies of its own, which nothing pins."""
    return without(files, *(each for each in folders_with(files, "go.mod") if each != "."))


def _is_built(path: str) -> bool:
    return not re.search(r"(^|/)(testdata/|vendor/|[._])|_test\.go$|^go\.(mod|sum)$", path)


PACKAGING = Packaging(_lay_out)
