"""Which of a repository's projects need gems beyond RSpec."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.manifests import folders_with, inside, text_of, upwards
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

_RUNTIME_DEPENDENCY = re.compile(
    r"""^[^#\n]*\.add(?:_runtime)?_dependency[\s(]*(?:["']|%q?<)?([\w.-]+)""", re.MULTILINE
)
GEM = re.compile(r"""^\s*gem[\s(]+["']([\w.-]+)["'](?!.*\bpath\b)""", re.MULTILINE)
_IN_THE_IMAGE = re.compile(r"rspec(-(core|expectations|mocks|support))?|rake|bundler")


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    gemspecs = [path for path in files if path.endswith(".gemspec")]
    own = {posixpath.basename(path).removesuffix(".gemspec") for path in gemspecs}
    gemfiles = folders_with(files, "Gemfile")
    needs: dict[str, set[str]] = {}
    for path in gemspecs:
        folder = posixpath.dirname(path) or "."
        root = next((each for each in upwards(folder) if each in gemfiles), folder)
        if wanted(folder):
            needs.setdefault(root, set()).update(_RUNTIME_DEPENDENCY.findall(text_of(files, ".", path)))
    # Beside a gemspec, a Gemfile names only the tools of the gem's developers.
    for folder in filter(wanted, gemfiles):
        needs.setdefault(folder, set(GEM.findall(text_of(files, folder, "Gemfile"))))
    return [
        folder
        for folder, gems in sorted(needs.items())
        if any(not _IN_THE_IMAGE.fullmatch(gem) for gem in gems - own)
        if not any(path.startswith(inside(folder, "vendor/bundle/ruby")) for path in files)
    ]


INSTALLER = Installer(
    manifests=r"Gemfile(\.lock)?|\.gemspec",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.sh",
    variables={"GEM_HOME": f"{DEPENDENCIES}/gems", "BUNDLE_WITHOUT": "development:test", "BUNDLE_VERSION": "system"},
    # Bundler spells a host's dots as two underscores, in both its credentials and its mirrors.
    host_variables=r"BUNDLE_[^=]*__[^=]*",
)
