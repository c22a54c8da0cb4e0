"""Builds test binaries in one sandbox. A changed focal file is a copy, so the one on disk stays as it is."""

import json
import posixpath
import secrets
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go import answers, coverage
from pytest_xrepotest.languages.go.cases import excerpted_files
from pytest_xrepotest.languages.go.command import COMPILE_FLAG, DRIVERS, GoCommand, Listing, files_of
from pytest_xrepotest.languages.go.constraints import Build, constraint_of
from pytest_xrepotest.languages.go.direct import USUAL_IMPORTS_FILE, DirectBuilder, Request
from pytest_xrepotest.languages.go.helpers import Helpers, complaints
from pytest_xrepotest.languages.go.probes import MAIN_FILE, Probe
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.kit.syntax import Splice, ancestors, spliced
from pytest_xrepotest.protocols import Completed, Focal, Sandbox
from pytest_xrepotest.store.archives import pack_files

#: The probe knows these names.
ANSWER_FILES = ("temp_test.go", "temp_2_test.go")
EMBEDS = "go:embed"
_BUILDS_BETWEEN_PRUNES = 100
#: The compiler stops after ten errors, and a helper that goes can break others.
_MOST_ROUNDS = 20

#: An answer's files, by their names.
_Answer = Mapping[str, Source]


@dataclass
class _Package:
    """The folder where a test goes, under the focal file's build settings."""

    folder: str
    build: Build
    helpers: Helpers
    #: The test files that Go would find there, and the content of those that are helpers.
    on_disk: dict[str, bytes | None]
    #: None where the focal file lies in another folder.
    direct: DirectBuilder | None
    #: The test files that some answer's build has written. A later build may find either version.
    written: set[str] = field(default_factory=set)
    has_built: bool = False
    #: The helpers that do not build have been taken out.
    is_settled: bool = False
    #: Those helpers, for people.
    broken: list[str] = field(default_factory=list)


class Toolchain:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._go = GoCommand(sandbox)
        self.probe = f"xrepotest{secrets.token_hex(4)}"
        self.binary = f"{sandbox.paths.stage}/answer.test"
        #: The key is a focal file's folder and its build constraint.
        self._builds: dict[tuple[str, str], tuple[Build, Listing]] = {}
        self._packages: dict[tuple[str, Build], _Package] = {}
        self._probes: set[str] = set()
        self._count = 0
        self._left_out: list[str] = []

    def with_notice(self, log: str) -> str:
        """Names the helpers that the latest test had to be built without."""
        if not self._left_out:
            return log
        return f"{log}\nLeft out of the repository's test helpers, since they do not build here: " + ", ".join(
            self._left_out
        )

    def folder(self, focal: Focal) -> str:
        """Where the test goes and runs."""
        return posixpath.dirname(f"{self._sandbox.paths.repo}/{focal.test_file or focal.path}")

    def instrument(self, focal: Focal) -> tuple[coverage.Instrumented | None, str]:
        """The cover tool's version of the function, or its complaint."""
        stage = self._sandbox.paths.stage
        self._sandbox.write({f"{stage}/plain.go": coverage.cover_input(focal.function)})
        done = self._go.shell(f"go tool cover -mode=set -var={coverage.COUNTERS} -o covered.go plain.go", stage)
        output = self._sandbox.read(f"{stage}/covered.go") if done.ok else None
        # Under a mutant, a test would find the original in them.
        self._sandbox.write(dict.fromkeys((f"{stage}/plain.go", f"{stage}/covered.go")))
        return coverage.read_instrumented(focal.function, output or b""), done.output

    def build_test(
        self, focal: Focal, function: str | None, code: str, *, vet: bool, shown: bytes | None = None
    ) -> Completed:
        """Make `binary` from an answer, with `function`, which calls the probe, in place of the focal one.

        A test that embeds the focal file gets `shown`, or else the file as it was written.
        """
        package, splices = self._package(focal), self._splices(focal, function)
        answer = self._answer(focal, code)
        attempt = partial(self._attempt, focal, splices, answer, shown=shown)
        helpers = package.helpers.beside(answer)
        self._left_out = package.broken
        built = attempt(helpers, vet)
        if built.ok or built.timed_out:
            return built
        if not package.is_settled and any(name in helpers.files for name, _ in complaints(built.output)):
            sound, alone = _fitted(package.helpers, {}, partial(self._attempt, focal, splices, {}), None)
            if alone.ok:
                package.broken += package.helpers.lost_in(sound)
                package.helpers, package.is_settled = sound, True
                return self.build_test(focal, function, code, vet=vet, shown=shown)
        if _blames(built, answer) and helpers.after(built.output, answer) is None:
            return built
        fitted, unvetted = _fitted(helpers, answer, attempt, None if vet else built)
        self._left_out = [*package.broken, *helpers.lost_in(fitted)]
        if not (unvetted.ok and vet):
            return unvetted
        # What vet dislikes in the repository's files, or in a mutant, is no fault of the answer.
        if fitted is helpers:
            return built if _blames(built, answer) else unvetted
        vetted = attempt(fitted, True)
        return vetted if vetted.ok or _blames(vetted, answer) else attempt(fitted, False)

    def mentions(self, focal: Focal, word: str) -> bool:
        """Whether any helper that a test of the function can use has a word."""
        return any(word.encode() in source.content for source in self._package(focal).helpers.files.values())

    def with_function(self, focal: Focal, function: str) -> bytes:
        """The focal file with another text of the function, which calls the probe."""
        return spliced(focal.source, self._splices(focal, function))

    def surroundings(self, focal: Focal) -> tuple[str, set[str]]:
        """The import path of the package that a test of the function is in, and the names of its helpers."""
        helpers = self._package(focal).helpers
        names = (name.rpartition(".")[2] for source in helpers.files.values() for name in source.names)
        return helpers.import_path, set(names)

    def check_types(self, focal: Focal, source: bytes) -> str:
        """All the compiler's errors for a package with another text of the focal file."""
        errors = f"{self._sandbox.paths.stage}/errors"
        direct = self._direct(focal)
        if direct and direct.type_errors(focal, source, errors):
            return (self._sandbox.read(errors) or b"").decode(errors="replace")
        build, listing = self._build_of(focal)
        command = shlex.join(build.command("build", "-o", "/dev/null", COMPILE_FLAG, "-gcflags=-dwarf=false -e"))
        hidden = files_of(listing, "TestGoFiles", "XTestGoFiles", "InvalidGoFiles")
        # The output goes to a file, since the sandbox cuts the middle out of long output.
        self._overlaid(f"{command} >{shlex.quote(errors)} 2>&1", focal, source, self._focal_folder(focal), hidden)
        return (self._sandbox.read(errors) or b"").decode(errors="replace")

    def demand_sound(self, focal: Focal, function: str | None) -> None:
        """Raise `HarnessError` unless the package builds with no answer, and with `function` if there is one."""
        package = self._package(focal)
        if focal.is_mutant or (function is not None and package.has_built):
            return
        if function is None:
            problem = self.instrument(focal)[1]
        else:
            built = self.build_test(focal, function, f"package {package.helpers.package}", vet=False)
            if built.ok:
                return
            problem = "it ran over the time limit for builds" if built.timed_out else built.output.strip()
        raise HarnessError(f"the package of {focal.path} does not build, even without the test: {problem}")

    def _splices(self, focal: Focal, function: str | None) -> list[Splice]:
        if function is None:
            return []
        node = focal.function.node
        *_, root = ancestors(node)
        return [self._probe(focal).imported(root), (node.start_byte, node.end_byte, function)]

    def _answer(self, focal: Focal, code: str) -> _Answer:
        """The answer's files, except those that their own build constraints leave out."""
        if focal.test_file:
            files = excerpted_files(code, posixpath.basename(focal.test_file))
        else:
            first, *more = answers.split_files(code)
            # A package has room for two files' clauses, its own and the external one. Any more are left to fail.
            files = {name: file for name, file in zip(ANSWER_FILES, (first, b"".join(more)), strict=True) if file}
        if any(map(constraint_of, files.values())):
            package = self._package(focal)
            self._write(package, files)
            listings, _ = self._go.packages(package.folder, ".", package.build)
            ignored = {name for listing in listings for name in files_of(listing, "IgnoredGoFiles")}
            files = {name: file for name, file in files.items() if name not in ignored}
        return {name: Source(file, is_answer=True) for name, file in files.items()}

    def _attempt(
        self,
        focal: Focal,
        splices: list[Splice],
        answer: _Answer,
        helpers: Helpers,
        vet: bool,
        shown: bytes | None = None,
    ) -> Completed:
        package = self._package(focal)
        tests = self._probe(focal).in_files({**helpers.files, **answer}, helpers.package)
        self._write(package, tests)
        request, direct = Request(focal, splices, tests, answer, vet), self._direct(focal)
        if direct and (built := direct.build(request)):
            return built
        recorder = direct if direct and direct.would_learn_from(request) else None
        embeds = any(EMBEDS.encode() in file for file in tests.values())
        built = self._with_go(package, request, recorder, (shown or focal.source) if embeds else None)
        if direct and built.ok and not recorder:
            direct.note_success_of_go(request)
        return built

    def _with_go(
        self, package: _Package, request: Request, recorder: DirectBuilder | None, embedded: bytes | None
    ) -> Completed:
        flags = [COMPILE_FLAG, "-ldflags=-s -w", *([] if request.vet else ["-vet=off"])]
        command = shlex.join(package.build.command("test", "-c", "-o", self.binary, *flags))
        self._count += 1
        # What answers leave in the cache is never used again. A package's first build adds its dependencies.
        if self._count % _BUILDS_BETWEEN_PRUNES == 0 or (self._count > 1 and not package.has_built):
            self._go.tend_cache("prune")
        hidden = {*package.on_disk, *package.written, *ANSWER_FILES, MAIN_FILE} - request.tests.keys()
        if recorder:
            self._write(package, {USUAL_IMPORTS_FILE: recorder.usual_imports()})
            command, hidden = recorder.recording(command), hidden - {USUAL_IMPORTS_FILE}
        source = spliced(request.focal.source, request.splices)
        built = self._overlaid(command, request.focal, source, package.folder, hidden, embedded)
        built, has_learnt = recorder.learn(built) if recorder else (built, False)
        if has_learnt or not package.has_built:
            self._go.tend_cache("keep")
        package.has_built |= built.ok
        return built

    def _write(self, package: _Package, files: Mapping[str, bytes]) -> None:
        """On disk, since vet does not see overlays in every version of Go."""
        names = [name for name, file in files.items() if name in package.written or file != package.on_disk.get(name)]
        package.written.update(names)
        self._sandbox.write({f"{package.folder}/{name}": files[name] for name in names})

    def _overlaid(
        self, command: str, focal: Focal, source: bytes, folder: str, hidden: set[str], embedded: bytes | None = None
    ) -> Completed:
        """Run a go command on a package, without some test files. The overlay is gone before any test could read it."""
        paths = self._sandbox.paths
        overlay, copy = f"{paths.stage}/overlay.json", f"{paths.stage}/source/{posixpath.basename(focal.path)}"
        replaced = {f"{folder}/{name}": "" for name in hidden if name.endswith("_test.go")}
        replaced[f"{paths.repo}/{focal.path}"] = copy
        files = {overlay: json.dumps({"Replace": replaced}).encode(), copy: source}
        if embedded is not None:
            # The text that is compiled holds every key and mark. Go caches by that text, so it must be new.
            files |= {copy: source + f"\n// {coverage.random_number()}\n".encode(), f"{copy}.shown": embedded}
            command += f" -toolexec={shlex.quote(shlex.join(['sh', f'{paths.tools}/embed.sh', copy]))}"
        self._sandbox.write(files)
        tidy = shlex.join(["rm", "-f", copy, f"{copy}.shown"])
        script = f"{command} -overlay {shlex.quote(overlay)} .; status=$?; {tidy}; exit $status"
        # With only one package left to compile, more threads cost more than they save.
        threads = "export GOMAXPROCS=1; " if self._package(focal).has_built else ""
        return self._go.shell(threads + script, folder)

    def _direct(self, focal: Focal) -> DirectBuilder | None:
        """It compiles only the test's own package anew, so it cannot serve a focal file in another."""
        return self._package(focal).direct if self.folder(focal) == self._focal_folder(focal) else None

    def _focal_folder(self, focal: Focal) -> str:
        return posixpath.dirname(f"{self._sandbox.paths.repo}/{focal.path}")

    def _build_of(self, focal: Focal) -> tuple[Build, Listing]:
        folder, name = self._focal_folder(focal), posixpath.basename(focal.path)
        key = folder, constraint_of(focal.source)
        if key not in self._builds or name not in files_of(self._builds[key][1], "GoFiles", "CgoFiles"):
            self._builds[key] = self._go.build_with(folder, name, focal.source)
        return self._builds[key]

    def _package(self, focal: Focal) -> _Package:
        folder, (build, listing) = self.folder(focal), self._build_of(focal)
        if (folder, build) not in self._packages:
            name = focal.function.metadata["package"]
            direct: DirectBuilder | None = DirectBuilder(self._sandbox, self._go, listing, self.binary)
            if folder != self._focal_folder(focal):
                direct = None
                listing = self._go.package(folder, build)
                name = listing.get("Name", name)
            usable = files_of(listing, "TestGoFiles", "XTestGoFiles") - files_of(listing, "InvalidGoFiles")
            contents = {each: self._sandbox.read(f"{folder}/{each}") for each in sorted(usable)}
            helpers = {each: Source(content) for each, content in contents.items() if content}
            on_disk = {**dict.fromkeys(files_of(listing, "InvalidGoFiles")), **contents}
            broken = sorted(each for each in files_of(listing, "InvalidGoFiles") if each.endswith("_test.go"))
            self._packages[folder, build] = _Package(
                folder, build, Helpers(helpers, name, listing["ImportPath"]), on_disk, direct, broken=broken
            )
        return self._packages[folder, build]

    def _probe(self, focal: Focal) -> Probe:
        module = self._build_of(focal)[1]["Module"]
        if module["Dir"] not in self._probes:
            probe = (DRIVERS / "probe.go").read_text(encoding="utf-8")
            probe = probe.replace('"PATH_OF_THE_CHANNEL"', json.dumps(self._sandbox.paths.channel, ensure_ascii=False))
            # Inside the module, the probe can be imported whatever go.mod says. `./...` skips a folder with `_`.
            self._sandbox.unpack(pack_files({f"_{self.probe}/probe.go": probe.encode()}), module["Dir"])
            self._probes.add(module["Dir"])
        return Probe(self.probe, f"{module['Path']}/_{self.probe}")


def _fitted(
    helpers: Helpers, answer: _Answer, attempt: Callable[[Helpers, bool], Completed], built: Completed | None
) -> tuple[Helpers, Completed]:
    """Build without vet, and change the helpers for as long as they may be at fault. `built` is a first try."""
    built = built or attempt(helpers, False)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        if built.ok or built.timed_out:
            break
        changed = helpers.after(built.output, answer)
        if changed is None and (_blames(built, answer) or not helpers.files):
            break
        # An error that names no test file can still stem from a helper's import.
        helpers = changed if changed and rounds_left else helpers.none()
        earlier, built = built, attempt(helpers, False)
        if not built.ok and not helpers.files and _blames(earlier, answer):
            # The helpers were not at fault, and the log must not say that they are missing.
            return helpers, earlier
    return helpers, built


def _blames(built: Completed, answer: _Answer) -> bool:
    return any(name in answer for name, _ in complaints(built.output))
