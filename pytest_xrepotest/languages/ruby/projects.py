"""Where a Ruby project and its spec helpers lie in a repository, and how a sandbox is made ready for one."""

import posixpath
import re
import shlex

from pytest_xrepotest.languages.kit.manifests import inside, nearest_with, text_of, upwards
from pytest_xrepotest.languages.kit.preparing import build_once
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.protocols import Files, Sandbox

#: The files in the folder of specs that a spec requires to get the project's set-up.
HELPERS = ("spec_helper", "rails_helper", "helper")
LOCALE = {"LANG": "C.UTF-8"}
SHOWN_CHARACTERS = 1500
ENVIRONMENT = {
    **LOCALE,
    # A heap that holds RSpec or Bundler from the start saves a dozen collections. Ruby 3.3 renamed the first setting.
    "RUBY_GC_HEAP_INIT_SLOTS": "100000",
    **{f"RUBY_GC_HEAP_{pool}_INIT_SLOTS": str(slots) for pool, slots in enumerate((100000, 30000, 20000, 4000, 2000))},
}


class Roots:
    """The nearest folder with a Gemfile, as in XRepoTest; else the nearest with a gemspec; else the top."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._gems = {posixpath.dirname(path) or "." for path in files if path.endswith(".gemspec")}

    def of(self, path: str) -> str:
        gems = (folder for folder in upwards(posixpath.dirname(path)) if folder in self._gems)
        return nearest_with(self._files, path, "Gemfile") or next(gems, ".")


def specs_folder(files: Files, root: str) -> str:
    chosen = re.search(r"""--default[-_]path[= ]+["']?([^\s"']+)""", text_of(files, root, ".rspec"))
    return inside(root, chosen[1] if chosen else "spec")


def helpers_of(files: Files, root: str) -> list[str]:
    return [name for name in HELPERS if inside(specs_folder(files, root), f"{name}.rb") in files]


def prepare(sandbox: Sandbox, root: str, folder: str) -> None:
    """Resolve the gems of the project at an absolute path, and keep the result in `folder`."""
    paths, began = sandbox.paths, f"{sandbox.paths.stage}/began"
    command = shlex.join(["ruby", f"{paths.tools}/bin/prepare.rb", folder, paths.repo])
    # A Gemfile is a program, and may write files of its own.
    made = [f".{folder}", f".{paths.repo}", "-newer", began]
    done = build_once(sandbox, f": >{shlex.quote(began)} && {command}", "/", made, cwd=root, env=ENVIRONMENT)
    require_success(done, f"cannot prepare the Ruby project in {root}")
