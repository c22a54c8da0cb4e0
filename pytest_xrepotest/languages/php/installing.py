"""Which of a repository's packages Composer must install. What only their own tests and tools need is left out."""

from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.manifests import folders_with, inside, table, table_of, upwards
from pytest_xrepotest.protocols import Files, Installer


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    manifests = {folder: table_of(files, folder, "composer.json") for folder in folders_with(files, "composer.json")}
    chosen: list[str] = []
    for folder in filter(wanted, manifests):
        if any(inside(each, "vendor/autoload.php") in files for each in upwards(folder)):
            continue
        # The top of a monorepo provides its parts, and all that they need.
        outer = [manifests[each] for each in upwards(folder) if each in manifests and each != folder and wanted(each)]
        provided = {name for each in outer for key in ("require", "replace") for name in table(each, key)}
        if any("/" in name for name in table(manifests[folder], "require").keys() - provided):
            chosen.append(folder)
    return chosen


INSTALLER = Installer(
    manifests=r"composer\.(json|lock)",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.sh",
    host_variables=r"COMPOSER_AUTH",
)
