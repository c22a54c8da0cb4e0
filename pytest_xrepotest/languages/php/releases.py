"""A PHP release becomes a package that holds its dependencies, and whose autoloader knows them."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, table, table_of
from pytest_xrepotest.protocols import Files, Packaging
from pytest_xrepotest.store.trees import without

_COPIES = "third_party"


def _lay_out(own: Files, needed: Mapping[str, Files], _absent: Collection[str]) -> Files:
    if not (manifest := table_of(own, ".", "composer.json")):
        raise ValueError("it has no composer.json")
    inner = [each for each in folders_with(own, "composer.json") if each != "."]
    files, autoload = dict(without(own, "composer.lock", "vendor", *inner)), table(manifest, "autoload")
    for name, tree in sorted(needed.items()):
        for kind, places in table(table_of(tree, ".", "composer.json"), "autoload").items():
            _add(autoload, kind, places, f"{_COPIES}/{name}")
        kept = without(tree, "composer.json", "test", "tests", "Tests")
        files |= {f"{_COPIES}/{name}/{path}": each for path, each in kept.items() if path.endswith(".php")}
    extensions = {name: wanted for name, wanted in table(manifest, "require").items() if "/" not in name}
    fixed = {key: manifest[key] for key in ("name", "description", "license", "autoload-dev") if manifest.get(key)}
    fixed |= {key: value for key, value in {"require": extensions, "autoload": autoload}.items() if value}
    return {**files, "composer.json": json.dumps(fixed, indent=4).encode()}


def _add(autoload: dict[str, Any], kind: str, places: Any, folder: str) -> None:
    """`places` is a list of paths, or gives one path or several for each namespace."""
    if isinstance(places, list):
        autoload.setdefault(kind, []).extend(f"{folder}/{each}" for each in places)
        return
    known = autoload.setdefault(kind, {})
    for namespace, paths in places.items():
        known[namespace] = [*_listed(known.get(namespace, [])), *(f"{folder}/{each}" for each in _listed(paths))]


def _listed(paths: str | list[str]) -> list[str]:
    return [paths] if isinstance(paths, str) else paths


PACKAGING = Packaging(_lay_out)
