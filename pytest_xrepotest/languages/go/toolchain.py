"""The go command in one sandbox. Changed sources reach it as overlays, so those on disk stay as they are."""

import json
import posixpath
import secrets
import shlex
from dataclasses import dataclass
from pathlib import Path
from string import Template

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go import answers, coverage
from pytest_xrepotest.languages.go.syntax import package_clause, package_name, parse, spliced
from pytest_xrepotest.protocols import Completed, Focal, Sandbox
from pytest_xrepotest.store.archives import pack_files

DRIVERS = Path(__file__).with_name("drivers")
#: The image's cache of the standard library is made with the same flag.
COMPILE_FLAG = "-gcflags=all=-dwarf=false"
ANSWER_FILES = ("temp_test.go", "temp_2_test.go")
_BUILDS_BETWEEN_PRUNES = 100
_FIELDS = "Module,GoFiles,CgoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,Error"


@dataclass
class _Package:
    folder: str
    sources: list[str]
    own_tests: list[str]
    probe_path: str
    has_built: bool = False


class Toolchain:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        paths = sandbox.paths
        #: The probe's name in code. No answer can know it, to call the probe or to clash with it.
        self.probe = f"xrepotest{secrets.token_hex(4)}"
        self.binary = f"{paths.stage}/answer.test"
        self._environment = {
            "GOCACHE": f"{paths.cache}/go-build",
            "XDG_CONFIG_HOME": f"{paths.cache}/config",
            "GO111MODULE": "on",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
        }
        self._packages: dict[str, _Package] = {}
        self._probes: set[str] = set()
        self._builds = 0
        prepared = self._build(f"{self._cache('seed')} && go version")
        if not prepared.ok:
            raise HarnessError(f"the Go toolchain does not work: {prepared.output.strip()}")

    def folder(self, focal: Focal) -> str:
        return posixpath.dirname(f"{self._sandbox.paths.repo}/{focal.path}")

    def instrument(self, focal: Focal) -> tuple[coverage.Instrumented | None, str]:
        """The cover tool's version of the function, or its complaint."""
        stage = self._sandbox.paths.stage
        self._sandbox.write({f"{stage}/plain.go": coverage.cover_input(focal.function)})
        done = self._build(f"go tool cover -mode=set -var={coverage.COUNTERS} -o covered.go plain.go", stage)
        output = self._sandbox.read(f"{stage}/covered.go") if done.ok else None
        return coverage.read_instrumented(focal.function, output or b"", self.probe), done.output

    def build_test(self, focal: Focal, function: str, code: str, *, vet: bool) -> Completed:
        """Make `binary` from an answer, with `function`, which calls the probe, in place of the focal one."""
        package = self._package(focal)
        tests = {f"{package.folder}/{name}": file for name, file in self._test_files(focal, package, code).items()}
        # On disk, since vet does not see overlays in every version of Go.
        self._sandbox.write(tests)
        node, clause = focal.function.node, package_clause(parse(focal.source))
        heading = clause.end_byte if clause else 0
        imported = (heading, heading, f"; import {self.probe} {json.dumps(package.probe_path)}")
        source = spliced(focal.source, [imported, (node.start_byte, node.end_byte, function)])
        flags = [COMPILE_FLAG, "-ldflags=-s -w", *([] if vet else ["-vet=off"])]
        command = shlex.join(["go", "test", "-c", "-o", self.binary, *flags])
        self._builds += 1
        # What answers leave in the cache is never used again. A package's first build adds its dependencies.
        if self._builds % _BUILDS_BETWEEN_PRUNES == 0 or (self._builds > 1 and not package.has_built):
            self._build(self._cache("prune"))
        others = [*package.own_tests, *(f"{package.folder}/{name}" for name in ANSWER_FILES)]
        built = self._overlaid(command, focal, source, [path for path in others if path not in tests])
        if not package.has_built:
            self._build(self._cache("keep"))
        package.has_built |= built.ok
        return built

    def check_types(self, focal: Focal, source: bytes) -> str:
        """All the compiler's errors for a package with another text of the focal file."""
        errors = shlex.quote(f"{self._sandbox.paths.stage}/errors")
        command = f"go build -o /dev/null {COMPILE_FLAG} -gcflags='-dwarf=false -e' >{errors} 2>&1"
        # Through a file, since a long log loses its middle.
        self._overlaid(command, focal, source, self._package(focal).own_tests)
        return (self._sandbox.read(f"{self._sandbox.paths.stage}/errors") or b"").decode(errors="replace")

    def demand_sound(self, focal: Focal, function: str | None) -> None:
        """Raise `HarnessError` unless the package builds with no answer, and with `function` if there is one."""
        package = self._package(focal)
        if focal.is_mutant or (function is not None and package.has_built):
            return
        if function is None:
            problem = self.instrument(focal)[1]
        else:
            built = self.build_test(focal, function, f"package {focal.function.metadata['package']}", vet=False)
            if built.ok:
                return
            problem = "it ran over the time limit for builds" if built.timed_out else built.output.strip()
        raise HarnessError(f"the package of {focal.path} does not build, even without the test: {problem}")

    def _test_files(self, focal: Focal, package: _Package, code: str) -> dict[str, bytes]:
        files = answers.split_files(code)
        renamed = [answers.hand_over_main(file, f"{self.probe}AnswersMain") for file in files]
        with_main = next((new for old, new in zip(files, renamed, strict=True) if new != old), files[0])
        name = focal.function.metadata["package"]
        main = Template((DRIVERS / "main.go.in").read_text(encoding="utf-8")).substitute(
            package=f"{name}_test" if package_name(parse(with_main)) == f"{name}_test" else name,
            probe=self.probe,
            probe_path=package.probe_path,
        )
        # A package has room for two files' clauses, its own and the external one. Any more are left to fail.
        tests = dict(zip(ANSWER_FILES, (renamed[0], b"".join(renamed[1:])), strict=True))
        return {name: file for name, file in {**tests, "xrepotest_test.go": main.encode()}.items() if file}

    def _overlaid(self, command: str, focal: Focal, source: bytes, hidden: list[str]) -> Completed:
        """Run a go command on the focal package. The overlay is gone before any test could read it."""
        paths = self._sandbox.paths
        overlay, copy = f"{paths.stage}/overlay.json", f"{paths.stage}/source/{posixpath.basename(focal.path)}"
        replaced = {**dict.fromkeys(hidden, ""), f"{paths.repo}/{focal.path}": copy}
        self._sandbox.write({overlay: json.dumps({"Replace": replaced}).encode(), copy: source})
        script = f"{command} -overlay {shlex.quote(overlay)} .; status=$?; rm -f {shlex.quote(copy)}; exit $status"
        # With only one package left to compile, more threads cost more than they save.
        threads = "export GOMAXPROCS=1; " if self._package(focal).has_built else ""
        return self._build(threads + script, self.folder(focal))

    def _package(self, focal: Focal) -> _Package:
        folder = self.folder(focal)
        if folder not in self._packages:
            self._packages[folder] = self._list(folder, focal)
        if posixpath.basename(focal.path) not in self._packages[folder].sources:
            raise HarnessError(f"Go leaves {focal.path} out of its package: see its build constraints, and cgo")
        return self._packages[folder]

    def _list(self, folder: str, focal: Focal) -> _Package:
        listing = f"{self._sandbox.paths.stage}/package.json"
        listed = self._build(f"go list -e -find -json={_FIELDS} . >{shlex.quote(listing)}", folder)
        details = json.loads(self._sandbox.read(listing) or "{}") if listed.ok else {}
        module = details.get("Module")
        if not module:
            cause = details.get("Error", {}).get("Err") or listed.output.strip()
            raise HarnessError(f"{focal.path} is in no Go module that can be built here: {cause}")
        if module["Dir"] not in self._probes:
            probe = (DRIVERS / "probe.go").read_text(encoding="utf-8")
            probe = probe.replace('"XREPOTEST_OUT"', json.dumps(self._sandbox.paths.out, ensure_ascii=False))
            # In the module, it can be imported with any go.mod, go.work or vendor folder. Patterns skip `_` folders.
            self._sandbox.unpack(pack_files({f"_{self.probe}/probe.go": probe.encode()}), module["Dir"])
            self._probes.add(module["Dir"])
        files = {name for key in _FIELDS.split(",") if key.endswith("Files") for name in details.get(key, ())}
        return _Package(
            folder,
            sources=sorted(files.difference(details.get("IgnoredGoFiles", ()))),
            own_tests=[f"{folder}/{name}" for name in sorted(files) if name.endswith("_test.go")],
            probe_path=f"{module['Path']}/_{self.probe}",
        )

    def _cache(self, action: str) -> str:
        return shlex.join(["sh", f"{self._sandbox.paths.tools}/cache.sh", action])

    def _build(self, command: str, cwd: str | None = None) -> Completed:
        return self._sandbox.build(command, cwd=cwd, env=self._environment)
