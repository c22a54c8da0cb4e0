"""One of Julia's standard libraries becomes a package of its own."""

import re
import uuid
from collections.abc import Collection, Mapping

from pytest_xrepotest.languages.kit.manifests import text_of
from pytest_xrepotest.protocols import Files, Packaging
from pytest_xrepotest.store.trees import without

_JULIA = "julia --startup-file=no --compile=min -e"
#: Switches on the tests that need packages from the registry. Julia's own test run has it off.
_OUTSIDE_JULIA = re.compile(rb"NON_STDLIB_TESTS = Main == @__MODULE__")


def _lay_out(own: Files, needed: Mapping[str, Files], absent: Collection[str]) -> Files:
    if needed:
        raise ValueError("a Julia library can depend only on the standard ones, so it takes no `needs`")
    project = text_of(own, ".", "Project.toml")
    if not (found := re.search(r'^uuid\s*=\s*"([^"]+)"', project, re.MULTILINE)):
        raise ValueError("it has no Project.toml with a UUID")
    for name in map(re.escape, absent):
        project = re.sub(rf'(?m)^{name}\s*=.*\n|"{name}",? ?', "", project)
    # Under its own UUID, Julia would load the built-in copy.
    renamed = project.replace(found[1], str(uuid.uuid5(uuid.UUID(found[1]), "xrepotest")))
    files = {**without(own, "Manifest.toml", "docs"), "Project.toml": renamed.encode()}
    return {path: _OUTSIDE_JULIA.sub(b"NON_STDLIB_TESTS = false", each) for path, each in files.items()}


PACKAGING = Packaging(
    _lay_out,
    bundled_folder=f"{_JULIA} 'print(Sys.STDLIB)'",
    bundled_release=f"""{_JULIA} 'print(VERSION, " ", Base.GIT_VERSION_INFO.date_string[1:10])'""",
)
