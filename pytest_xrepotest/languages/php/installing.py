"""Which of a repository's packages need Composer or an extension that the image lacks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, nearest_with, table, table_of, upwards
from pytest_xrepotest.protocols import Files, Installer

#: The extensions that the image loads.
LOADED = frozenset(
    """bcmath calendar core ctype date dom exif ffi fileinfo filter ftp gettext hash iconv intl json libxml mbstring
    openssl pcntl pcre pdo phar posix random readline reflection session shmop simplexml sockets sodium spl standard
    sysvmsg sysvsem sysvshm tokenizer xml xmlreader xmlwriter xsl zend-opcache zlib""".split()  # noqa: SIM905
)


def extensions_in(manifest: dict[str, Any], *keys: str) -> set[str]:
    return {name.removeprefix("ext-") for name in _names([manifest], *keys) if name.startswith("ext-")}


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    manifests = {folder: table_of(files, folder, "composer.json") for folder in folders_with(files, "composer.json")}
    # A manifest with no code beside it only lists tools, such as a linter.
    with_code = {nearest_with(files, path, "composer.json") for path in files if path.endswith(".php")} | {"."}
    chosen: list[str] = []
    for folder in filter(wanted, manifests):
        around = [each for each in upwards(folder) if each in manifests and each != folder and wanted(each)]
        holds_code = any(folder in upwards(each) for each in with_code if each)
        outer, own = [manifests[each] for each in around], manifests[folder]
        is_vendored = any(inside(each, "vendor/autoload.php") in files for each in upwards(folder))
        if holds_code and (_lacks_extensions(own, outer) or (not is_vendored and _lacks_packages(own, outer))):
            chosen.append(folder)
    return chosen


def _lacks_packages(own: dict[str, Any], outer: list[dict[str, Any]]) -> bool:
    """The top of a monorepo provides its parts, and all that they and their tests need."""
    provided = _names(outer, "require", "require-dev", "replace")
    is_a_part = str(own.get("name")).lower() in provided
    needed = _names([own], "require") if is_a_part else _names([own], "require", "require-dev")
    return any("/" in name for name in needed - provided)


def _lacks_extensions(own: dict[str, Any], outer: list[dict[str, Any]]) -> bool:
    keys = ("require", "require-dev", "suggest")
    return bool(extensions_in(own, *keys).difference(LOADED, *(extensions_in(each, *keys) for each in outer)))


def _names(manifests: list[dict[str, Any]], *keys: str) -> set[str]:
    return {name.lower() for manifest in manifests for key in keys for name in table(manifest, key)}


INSTALLER = Installer(
    manifests=r"composer\.(json|lock)",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.php",
    host_variables=r"COMPOSER_AUTH",
)
