"""Which of a repository's modules need others downloaded, or a newer Go."""

import re
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.go.modules import own_modules
from pytest_xrepotest.languages.kit.manifests import folders_with, inside, text_of, upwards
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer
from pytest_xrepotest.store.folders import shipped

_REQUIRED = re.compile(r'^\s*(?:require\s+)?"?([^\s"]+)"?\s+v\d\S*\s*(?://.*)?$', re.MULTILINE)
_REPLACED_BY_A_FOLDER = re.compile(r"(\S+)(?:\s+v\S+)?\s+=>\s+\.")
_GO_LINE = re.compile(r"^\s*go\s+(\d+(?:\.\d+)+)", re.MULTILINE)
#: The image's own version is at least this.
_IMAGE_GO = [1, 24, 4]


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    folders = folders_with(files, "go.mod")
    own = own_modules(files)

    def needs_downloads(folder: str) -> bool:
        manifest = text_of(files, folder, "go.mod")
        workspaces = [each for each in upwards(folder) if inside(each, "go.work") in files][:1]
        at_hand = {*_REPLACED_BY_A_FOLDER.findall(manifest), *(own if workspaces else ())}
        is_vendored = any(inside(each, "vendor/modules.txt") in files for each in (folder, *workspaces))
        return not is_vendored and bool(set(_REQUIRED.findall(manifest)) - at_hand - {"retract"})

    def needs_newer_go(folder: str) -> bool:
        manifests = [text_of(files, folder, "go.mod"), *(text_of(files, each, "go.work") for each in upwards(folder))]
        return any([*map(int, each.split("."))] > _IMAGE_GO for each in _GO_LINE.findall("\n".join(manifests)))

    return [folder for folder in folders if wanted(folder) and (needs_downloads(folder) or needs_newer_go(folder))]


INSTALLER = Installer(
    manifests=r"go\.(mod|sum|work|work\.sum)",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.sh",
    # For the script that compiles the standard library.
    companions=shipped("images") / "go",
    variables={"GOMODCACHE": f"{DEPENDENCIES}/modules"},
    host_variables=r"GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE|AUTH)",
)
