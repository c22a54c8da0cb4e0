"""Which of a repository's projects need gems beyond the image's RSpec."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, text_of, upwards
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

_IN_THE_IMAGE = r"""[\s(]*["'](rspec(-(core|expectations|mocks|support))?|rake|bundler)["'][\s)]*(#.*)?$"""
#: Any other line of a Gemfile may ask for a gem, or for another version of one.
_ASKS_NOTHING = re.compile(rf"\s*($|#|(source|git_source|gemspec|group|end)\b|gem{_IN_THE_IMAGE})")
_DEPENDENCY = re.compile(rf"^[^#\n]*\.add(_runtime|_development)?_dependency(?!{_IN_THE_IMAGE})", re.MULTILINE)
#: An application that a project's own tests start, which holds no task.
_OF_TESTS = re.compile(r"(^|/)(specs?|features)/")
_LOCKED_GEM = re.compile(r"^(GEM|GIT)\r?\n(  \S.*\n)+    \S", re.MULTILINE)


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    gemfiles = folders_with(files, "Gemfile")
    projects = {folder for folder in gemfiles if wanted(folder) and _asks_for_gems(files, folder)}
    for path in files:
        folder = posixpath.dirname(path) or "."
        if path.endswith(".gemspec") and wanted(folder) and _DEPENDENCY.search(text_of(files, ".", path)):
            projects.add(next((each for each in upwards(folder) if each in gemfiles), folder))
    return [
        folder
        for folder in sorted(projects)
        if not _OF_TESTS.search(f"{folder}/")
        if not any(path.startswith(inside(folder, "vendor/bundle/ruby")) for path in files)
    ]


def _asks_for_gems(files: Files, folder: str) -> bool:
    if _LOCKED_GEM.search(text_of(files, folder, "Gemfile.lock")):
        return True
    return not all(map(_ASKS_NOTHING.match, text_of(files, folder, "Gemfile").splitlines()))


INSTALLER = Installer(
    manifests=r"Gemfile[^/]*|\.gemfile|\.gemspec",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.rb",
    variables={"GEM_HOME": f"{DEPENDENCIES}/gems", "BUNDLE_VERSION": "system"},
    # Bundler spells a host's dots as two underscores, in both its credentials and its mirrors.
    host_variables=r"BUNDLE_[^=]*__[^=]*",
)
