"""Adds a test to a Python project, as its authors would."""

import posixpath
import re
from collections.abc import Iterator

from pytest_xrepotest.languages.kit.exporting import commonest, file_names, free_label
from pytest_xrepotest.languages.kit.manifests import inside, scripts, settings_above
from pytest_xrepotest.languages.python import own_tests
from pytest_xrepotest.languages.python.layout import folder_for_test, layout_of
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter

_FORMATTERS = {
    "ruff": (r"ruff[- ]format|^\[(tool\.ruff\.)?format\]", "ruff format --quiet --no-cache", "ruff-pre-commit"),
    "black": (r"id: *black\b|^\[tool\.black\]|\bblack +(--|\.)", "black --quiet", "black(-pre-commit-mirror)?"),
}


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    root, folder = layout_of(focal.path, files.__contains__).root, folder_for_test(focal.path, files)
    # Without packages, pytest cannot import two test files of one name, whatever their folders.
    taken = file_names(files)
    form = commonest(["test_{}.py", "{}_test.py"], taken)
    name = form.format(free_label(label, lambda each: form.format(each) in taken))
    for place in [folder] if folder != root else [inside(root, "tests"), root]:
        path = inside(place, name)
        yield Addition({path: f"{code.rstrip()}\n".encode()}, f"^{re.escape(posixpath.relpath(path, root))}::", root)


def _formatter(files: Files, path: str) -> Formatter | None:
    settings = settings_above(files, path, "pyproject.toml", "ruff.toml", ".ruff.toml") + "\n" + scripts(files)
    for name, (sign, command, hook) in _FORMATTERS.items():
        if re.search(sign, settings, re.MULTILINE):
            pinned = re.search(
                rf"/{hook}(\.git)?\s+rev:\D*?(?:[0-9a-f]{{40}}\s*#\D*)?(?P<version>\d+(\.\d+)+)", settings
            )
            install = f"uv pip install --quiet {name}" + (f"=={pinned['version']}" if pinned else "")
            return Formatter(name, f'{command} "$1"', f"{name} --version", install=install)
    return None


EXPORTER = Exporter(_additions, own_tests.run, _formatter)
