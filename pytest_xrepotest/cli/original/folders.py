"""What XRepoTest's commands read off the names of its folders."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.cli.common import registry
from pytest_xrepotest.results.layout import benchmark_folder, folder_name
from pytest_xrepotest.settings import Settings


def add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mode", dest="mode_folder", metavar="MODE", help="a mode's folder (default: all)")
    parser.add_argument("--model", dest="model_folder", metavar="MODEL", help="a model or its folder (default: all)")


def places(parsed: argparse.Namespace, settings: Settings, top: str) -> Iterator[Path]:
    """Each chosen language, mode and model that has a folder below `top`, which is `responses` or `results`."""
    mode, model = (
        None if name in (None, "all") else folder_name(name) for name in (parsed.mode_folder, parsed.model_folder)
    )
    for language in settings.lang or ["*"]:
        for folder in sorted((settings.out / top / benchmark_folder(settings.benchmark)).glob(f"{language}/*/*")):
            if folder.is_dir() and mode in (None, folder.parent.name) and model in (None, folder.name):
                yield folder.relative_to(settings.out / top)


def twin_in_results(folder: Path) -> Path:
    """Only the last `responses` counts, since a user's own folders may have that name too."""
    parts = list(folder.parts)
    if "responses" in parts:
        parts[len(parts) - 1 - parts[::-1].index("responses")] = "results"
    return Path(*parts)


def language_in_path(path: Path) -> str | None:
    folders = (folder.name.lower() for folder in path.absolute().parents[:5])
    return next((name for name in folders if name in registry().language_names), None)
