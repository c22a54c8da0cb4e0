"""The go command, as a sandbox's builder runs it: offline, and with a cache of its own."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go.constraints import Build, choices, constraint_of
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.protocols import Completed, Sandbox

DRIVERS = Path(__file__).with_name("drivers")
#: The image's cache of the standard library is made with the same flag.
COMPILE_FLAG = "-gcflags=all=-dwarf=false"
#: Prepares Go for the user that runs tests, whose own build cache is empty.
SHELL_SETUP = (
    "export GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-gcflags=all=-dwarf=false; "
    'mkdir -p ~/.cache/go-build && cp -Rsn "${XREPOTEST_GO_CACHE:-/none}/." ~/.cache/go-build 2>/dev/null'
)
#: A test that holds this text may start the go command, and then needs that set-up.
STARTS_GO = '"go"'
_FIELDS = "Dir,Name,ImportPath,Module,GoFiles,CgoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,Error"

#: What `go list -json` says of a package.
Listing = dict[str, Any]


class GoCommand:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._environment = {
            "GOCACHE": f"{sandbox.paths.cache}/go-build",
            "XDG_CONFIG_HOME": f"{sandbox.paths.cache}/config",
            "GO111MODULE": "on",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
        }
        prepared = require_success(self.shell(f"{self._cache('seed')} && go version"), "the Go toolchain does not work")
        self.version_line = prepared.output.strip()

    def shell(self, command: str, cwd: str | None = None) -> Completed:
        return self._sandbox.build(command, cwd=cwd, env=self._environment)

    def tend_cache(self, action: str) -> None:
        self.shell(self._cache(action))

    def listed(self, arguments: Sequence[str], folder: str) -> tuple[list[Listing], str]:
        """The packages that a `go list -json` command prints, and its complaints."""
        # The output goes to a file, since the sandbox cuts the middle out of long output.
        file = f"{self._sandbox.paths.stage}/packages.json"
        done = self.shell(f"{shlex.join(arguments)} >{shlex.quote(file)}", folder)
        printed = (self._sandbox.read(file) or b"").decode(errors="replace") if done.ok else ""
        return json.loads("[" + printed.replace("\n}\n{", "\n},{") + "]"), done.output.strip()

    def packages(self, folder: str, pattern: str, build: Build) -> tuple[list[Listing], str]:
        return self.listed(build.command("list", "-e", "-find", f"-json={_FIELDS}", pattern), folder)

    def package(self, folder: str, build: Build) -> Listing:
        packages, complaint = self.packages(folder, ".", build)
        listing = packages[0] if packages else {}
        if not listing.get("Module"):
            cause = listing.get("Error", {}).get("Err") or complaint
            raise HarnessError(f"the folder {folder} is in no Go module that can be built here: {cause}")
        return listing

    def build_with(self, folder: str, name: str, source: bytes) -> tuple[Build, Listing]:
        """The plainest settings that take a file into its package."""
        for build in choices(source):
            listing = self.package(folder, build)
            if name in files_of(listing, "GoFiles", "CgoFiles", "InvalidGoFiles") - files_of(listing, "IgnoredGoFiles"):
                return build, listing
        cause = constraint_of(source).strip() or "its name, or cgo without a C compiler"
        raise HarnessError(f"Go leaves {name} out of its package here, whatever the tags (build constraints: {cause})")

    def _cache(self, action: str) -> str:
        return shlex.join(["sh", f"{self._sandbox.paths.tools}/cache.sh", action])


def files_of(listing: Listing, *kinds: str) -> set[str]:
    return {name for kind in kinds for name in listing.get(kind, ())}
