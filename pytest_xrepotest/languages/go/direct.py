"""Builds a package's tests by calling the compiler, vet and the linker, as the go command did in an earlier build.

Only a success counts. Whatever fails here or is unusual goes to the go command, so every error is in its words.
"""

import posixpath
import re
import secrets
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from pytest_xrepotest.languages.go.command import GoCommand, Listing, files_of
from pytest_xrepotest.languages.go.helpers import complaints
from pytest_xrepotest.languages.go.plans import NOTES, Plan, plan_of
from pytest_xrepotest.languages.go.pruning import File, Pruning
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.go.syntax import FUNCTIONS, PREDECLARED
from pytest_xrepotest.languages.go.testmain import main_package
from pytest_xrepotest.languages.kit.syntax import Splice, spliced
from pytest_xrepotest.protocols import Completed, Focal, Sandbox
from pytest_xrepotest.store.archives import pack_files

#: A recorded build imports these too, so that the plan serves most answers. Every test binary holds them anyway.
_USUAL_IMPORTS = (
    "bufio bytes context errors fmt io math math/rand os os/exec path/filepath reflect regexp runtime sort strconv "
    "strings sync sync/atomic time unicode unicode/utf8"
)
USUAL_IMPORTS_FILE = "xrepotest_imports_test.go"
_TESTDEPS, _LEAN_TESTDEPS = "testing/internal/testdeps", "xrepotest/testdeps"
_NEEDS_TESTDEPS = re.compile(rb"test\.\w*(profile|fuzz|logfile)")
#: The go command reads these itself.
_DIRECTIVE, _CONSTRAINT = re.compile(rb"//go:(debug|embed|linkname)"), re.compile(rb"//go:|\+build")
#: One package is too little work for more threads or a garbage collector.
_TUNING = "export GOMAXPROCS=1 GOGC=off GOMEMLIMIT=512MiB"
_VET_FINDING = re.compile(r"(/.*\.go:\d+:\d+: .*\n(\s.*\n)*)*")
_MOST_MISSES = 3

_test_file = lru_cache(128)(File)


@dataclass(frozen=True)
class Request:
    """One build of a test binary."""

    focal: Focal
    #: They put the probe into the focal file.
    splices: Sequence[Splice]
    #: All the test files, which are in the package's folder, and those of them that the answer wrote.
    tests: Mapping[str, bytes]
    answer: Mapping[str, Source]
    vet: bool


class DirectBuilder:
    """For one package under one set of build tags."""

    def __init__(self, sandbox: Sandbox, go: GoCommand, listing: Listing, binary: str) -> None:
        self._sandbox, self._go, self._binary = sandbox, go, binary
        self._folder, self._name, self._path = listing["Dir"], listing["Name"], listing["ImportPath"]
        self._names = sorted(files_of(listing, "GoFiles"))
        self._home = f"{sandbox.paths.cache}/plans/{secrets.token_hex(4)}"
        # Tests can read the stage, so this folder goes at the end of each build.
        self._work = f"{sandbox.paths.stage}/direct"
        self._built = {self._path: f"{self._work}/package", f"{self._path}_test": f"{self._work}/external"}
        self._plan: Plan | None = None
        self._is_plain = not files_of(listing, "CgoFiles")
        self._has_lean_testdeps = False
        self._files: dict[str, File] = {}
        #: The focal functions whose tests have reached a method that they do not name.
        self._need_all_methods: set[str] = set()
        #: For each focal function, the builds in a row that failed here and not under the go command.
        self._misses: Counter[str] = Counter()

    def build(self, request: Request) -> Completed | None:
        """None if the go command has to do it."""
        plan, function = self._plan, request.focal.function.text
        if plan is None or self._misses[function] >= _MOST_MISSES or not self._is_usual(request):
            return None
        if self._has_new_imports(plan, request):
            return None
        built = self._run(plan, request, stubs=function not in self._need_all_methods)
        if built and "relocation target" in built.output and function not in self._need_all_methods:
            self._need_all_methods.add(function)
            built = self._run(plan, request, stubs=False)
        # What vet dislikes in the repository's files is no fault of the answer.
        if not built or not built.ok or not _VET_FINDING.fullmatch(built.output):
            return None
        if any(name in request.answer for name, _ in complaints(built.output)):
            return None
        self._misses[function] = 0
        return replace(built, output="")

    def note_success_of_go(self, request: Request) -> None:
        if self._plan and self._is_usual(request) and not self._has_new_imports(self._plan, request):
            self._misses[request.focal.function.text] += 1

    def type_errors(self, focal: Focal, source: bytes, errors: str) -> bool:
        """Compile with another text of the focal file, and put the output in `errors`. False without a plan."""
        if self._plan is None:
            return False
        name, copy = posixpath.basename(focal.path), f"{self._work}/checked.go"
        files = [copy if each == name else f"{self._folder}/{each}" for each in self._names]
        self._sandbox.write({copy: source})
        self._shell([f"{self._compile(self._plan, self._path, files, '-e', '-complete')} >{shlex.quote(errors)} 2>&1"])
        return True

    def would_learn_from(self, request: Request) -> bool:
        if not request.vet or request.focal.is_mutant or not self._is_plain or not self._is_usual(request):
            return False
        return self._plan is None or self._has_new_imports(self._plan, request)

    def usual_imports(self) -> bytes:
        return "\n".join([f"package {self._name}", *(f'import _ "{each}"' for each in _USUAL_IMPORTS.split())]).encode()

    def recording(self, command: str) -> str:
        """Makes a go command leave notes. The dependencies that it compiles stay in its work folder."""
        paths = self._sandbox.paths
        notes = f"{paths.stage}/notes"
        recorder = " ".join(f'"{each}"' for each in ("sh", f"{paths.tools}/record.sh", notes, self._path))
        folders = shlex.join([notes, self._home])
        return (
            f"rm -rf {shlex.quote(notes)}; mkdir -p {folders}; "
            f"GOTMPDIR={shlex.quote(self._home)} {command} -work -toolexec {shlex.quote(recorder)}"
        )

    def learn(self, recorded: Completed) -> tuple[Completed, bool]:
        """The result as it would be without the recording, and whether the plan has grown."""
        notes = {name: self._sandbox.read(f"{self._sandbox.paths.stage}/notes/{name}") for name in NOTES}
        work = re.search(rf"^WORK=({re.escape(self._home)}/.+)\n", recorded.output, re.MULTILINE)
        plan = plan_of(notes, self._plan)
        if plan:
            self._adopt(plan)
        else:
            self._is_plain = not recorded.ok
            if work:
                self._go.shell(shlex.join(["rm", "-rf", work[1]]))
        return replace(recorded, output=recorded.output.replace(work[0] if work else "", "", 1)), plan is not None

    def _adopt(self, plan: Plan) -> None:
        own = {path: f"{stem}.a" for path, stem in self._built.items()}
        archives = {**plan.archives, **own, _LEAN_TESTDEPS: f"{self._home}/testdeps.a"}
        table = "".join(f"packagefile {path}={file}\n" for path, file in archives.items())
        tables = {"importcfg": table.encode(), "importcfg.link": (table + plan.build_info).encode()}
        self._sandbox.unpack(pack_files(tables), self._home)
        if self._plan is None:
            flags = ["-p", _LEAN_TESTDEPS, "-importcfg", f"{self._home}/importcfg", "-o", archives[_LEAN_TESTDEPS]]
            compiler = [each for each in plan.compile if not each.startswith("-lang")]
            command = shlex.join([*compiler, *flags, "-pack", f"{self._sandbox.paths.tools}/testdeps.go"])
            self._has_lean_testdeps = self._shell([command]).ok
        self._plan = plan

    def _is_usual(self, request: Request) -> bool:
        if any(map(_DIRECTIVE.search, request.tests.values())):
            return False
        for source in request.answer.values():
            functions = (each.node for each in source.declarations if each.node.type in FUNCTIONS)
            if source.root.has_error or not all(node.child_by_field_name("body") for node in functions):
                return False
            if _CONSTRAINT.search(source.content) or source.package not in (self._name, f"{self._name}_test"):
                return False
        return not self._name.endswith("_test")

    def _has_new_imports(self, plan: Plan, request: Request) -> bool:
        for source in (_test_file(each).source for each in (request.focal.source, *request.tests.values())):
            known = plan.imports if source.package == self._name else plan.external_imports
            if not known.issuperset(each.path for each in source.imports):
                return True
        return False

    def _run(self, plan: Plan, request: Request, *, stubs: bool) -> Completed | None:
        focal_name = posixpath.basename(request.focal.path)
        tests = {name: _test_file(request.tests[name]) for name in sorted(request.tests)}
        own = {
            name: _test_file(request.focal.source) if name == focal_name else self._file(name) for name in self._names
        }
        files = {**own, **tests}
        pruning = self._pruning(request, files, stubs)
        packages: dict[str, dict[str, File]] = {self._path: {}}
        for name, file in files.items():
            if not pruning.is_empty(file):
                packages.setdefault(self._path + file.source.package.removeprefix(self._name), {})[name] = file
        imports = {
            path: {each for file in held.values() for each in pruning.imports(file)} for path, held in packages.items()
        }
        main = main_package(
            {path: {name: held[name].source for name in held.keys() & tests} for path, held in packages.items()},
            self._testdeps(plan, request, set().union(*imports.values())),
        )
        if main is None:
            return None
        written, steps = {f"{self._work}/_testmain.go": main}, []
        for path, held in packages.items():
            places = dict(self._placed(held, pruning, written))
            vetted = list(places.values())
            if focal_name in places:
                places[focal_name] = f"{self._work}/probed/{focal_name}"
                splices = [*pruning.splices(held[focal_name]), *request.splices]
                written[places[focal_name]] = spliced(request.focal.source, splices)
            steps.append(self._compile(plan, path, places.values(), *([] if pruning.has_stubs else ["-complete"])))
            if request.vet:
                configuration = f"{self._built[path]}.cfg"
                written[configuration] = plan.vet_configuration(path, vetted, imports[path], self._built)
                steps.append(f"{{ {shlex.join([*plan.vet, configuration])} || [ $? = 1 ]; }}")
        steps.append(self._compile(plan, "main", [f"{self._work}/_testmain.go"], "-complete"))
        link = [*plan.link, "-importcfg", f"{self._home}/importcfg.link", "-o", self._binary, f"{self._work}/main.a"]
        self._sandbox.write(written)
        return self._shell([*steps, f"GOROOT={shlex.quote(plan.goroot)} {shlex.join(link)}"])

    def _pruning(self, request: Request, files: Mapping[str, File], stubs: bool) -> Pruning:
        function = request.focal.function
        taken = PREDECLARED.union(*(file.import_names for file in files.values()))
        all_stay = request.focal.is_mutant or any(self._may_clash(each, taken) for each in request.answer.values())
        whole = files.values() if all_stay else [files[name] for name in request.answer]
        return Pruning(list(files.values()), whole, [function.name, function.metadata["class_name"]], stubs=stubs)

    def _may_clash(self, answer: Source, taken: Set[str]) -> bool:
        """Whether an answer may clash with code that it does not reach, or change what that code means."""
        adds_methods = any(each.receiver not in ("", *answer.names) for each in answer.declarations)
        imports_names = answer.package == self._name and any(each.name == "." for each in answer.imports)
        return adds_methods or imports_names or not taken.isdisjoint(answer.names)

    def _placed(
        self, files: Mapping[str, File], pruning: Pruning, written: dict[str, bytes]
    ) -> Iterator[tuple[str, str]]:
        """Where each file is. Those that pruning changes are added to `written`."""
        for name, file in files.items():
            place = f"{self._folder}/{name}"
            if splices := list(pruning.splices(file)):
                place = f"{self._work}/pruned/{name}"
                written[place] = spliced(file.source.content, splices)
            yield name, place

    def _testdeps(self, plan: Plan, request: Request, imports: Collection[str]) -> str:
        """The real one loads SHA-256, which `crypto` then offers to any package."""
        others = {each for each in imports if not plan.vet_settings["Standard"].get(each)} - {self._path}
        may_hash = "crypto" in imports or any("/_xrepotest" not in each for each in others)
        needs_more = may_hash or any(_NEEDS_TESTDEPS.search(each) for each in request.tests.values())
        return _LEAN_TESTDEPS if self._has_lean_testdeps and not needs_more else _TESTDEPS

    def _file(self, name: str) -> File:
        """Never ask for the focal file, which a benchmark may have rewritten."""
        if name not in self._files:
            self._files[name] = File(self._sandbox.read(f"{self._folder}/{name}") or b"")
        return self._files[name]

    def _compile(self, plan: Plan, path: str, files: Collection[str], *flags: str) -> str:
        work = self._work
        places = ["-importcfg", f"{self._home}/importcfg", "-o", f"{self._built.get(path, f'{work}/main')}.a"]
        # A stack trace names the files where the repository has them.
        names = f"{work}/pruned=>{self._folder};{work}/probed=>{self._folder};{work}=>"
        return shlex.join([*plan.compile, *flags, "-p", path, "-trimpath", names, *places, "-pack", *files])

    def _shell(self, steps: Sequence[str]) -> Completed:
        script = f"{_TUNING}; {' && '.join(steps)}; status=$?; rm -rf {shlex.quote(self._work)}; exit $status"
        return self._go.shell(script, self._folder)
