"""Tells the test cases in `_test.go` files from the helpers around them."""

import functools
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection

from pytest_xrepotest.languages.go.modules import is_standard, own_folder, own_modules
from pytest_xrepotest.languages.go.sources import Declared, Source
from pytest_xrepotest.languages.kit.syntax import field_text, parts, spliced, text
from pytest_xrepotest.protocols import Files

_RUN_BY_GO = re.compile(r"(Test|Benchmark|Fuzz|Example)(?![a-z])")
_SPEC = re.compile(r"var\s+_\s*=\s*(\w+\.)?[FPX]?(Describe\w*|Context|When|It|Specify)\s*\(")
#: Ginkgo's and gocheck's functions that run whatever the package's files have registered.
_RUNS_EVERY_MEMBER = re.compile(rb"\b(RunSpecs\w*|TestingT)\(")
#: Standard packages that register something when they are loaded, or that a directive needs.
_ACTS_BY_IMPORT = re.compile(r"(image|crypto)/\w+|net/http/pprof|expvar|embed|unsafe")
_ONLY_CHECKS = re.compile(r"testify|gotest|quicktest|assert|go-cmp|mock|check\.v1|gomega|ginkgo")
_NEXT_FILE = "\n// From the file "


def is_test_file(path: str) -> bool:
    """What lies in `testdata` is a fixture, whatever its name."""
    return path.endswith("_test.go") and "testdata" not in path.split("/")


def is_main(declared: Declared) -> bool:
    """With a `*testing.T`, a `TestMain` is an ordinary test, as a rule of the function `main`."""
    return declared.names == ["TestMain"] and bool(re.search(r"\bM[\s,]*\)$", field_text(declared.node, "parameters")))


def is_test_function(declared: Declared) -> bool:
    node = declared.node
    kind = _RUN_BY_GO.match(field_text(node, "name")) if node.type == "function_declaration" else None
    if kind is None or is_main(declared):
        return False
    return kind[1] != "Example" or not (parts(node.child_by_field_name("parameters")) or field_text(node, "result"))


def _is_member(declared: Declared) -> bool:
    """A case that some test function runs: a method of a suite, or a Ginkgo spec."""
    node = declared.node
    if node.type != "method_declaration":
        return bool(_SPEC.match(text(node)))
    takes_only_a_test = re.fullmatch(r"\((\s*(\w+\s+)?\*(\w+\.)?[TC]\s*)?\)", field_text(node, "parameters"))
    is_named_so = re.match(r"Test|Benchmark", field_text(node, "name"))
    return bool(is_named_so and takes_only_a_test and not field_text(node, "result"))


def cases_in(source: Source) -> list[Declared]:
    return [each for each in source.declarations if is_test_function(each) or _is_member(each)]


def going_with_cases(sources: Collection[Source], spared: Collection[Declared] = ()) -> set[Declared]:
    """A folder's test cases, and the helpers that could not build without them."""
    gone = {each for source in sources for each in cases_in(source) if each not in spared}
    for package in {source.package for source in sources}:
        declared = [each for source in sources if source.package == package for each in source.declarations]
        latest = gone.intersection(declared)
        while latest:
            names = {name for each in latest for name in each.names} - {"_", "init"}
            latest = {each for each in declared if each not in gone and not names.isdisjoint(map(text, each.mentions))}
            gone |= latest
    return gone


def without_cases(files: Files) -> dict[str, bytes | None]:
    acts_on_load = _import_rule(files)
    left: dict[str, bytes | None] = {}
    for folder, paths in itertools.groupby(
        sorted(filter(is_test_file, files), key=posixpath.dirname), posixpath.dirname
    ):
        sources = {path: Source(files[path]) for path in paths}
        gone = going_with_cases(sources.values())
        for path, source in sources.items():
            if not gone.isdisjoint(source.declarations):
                content = source.without(gone, functools.partial(acts_on_load, folder or "."))
                holds_more = not gone.issuperset(source.declarations) or Source(content).imports
                left[path] = content if holds_more else None
    return left


def _import_rule(files: Files) -> Callable[[str, str], bool]:
    """Whether other tests in a folder may rely on an import that only test cases used. Each one slows every build."""
    modules = own_modules(files)

    @functools.cache
    def has_init(folder: str) -> bool:
        sources = (path for path in files if (posixpath.dirname(path) or ".") == folder and path.endswith(".go"))
        return any(b"\nfunc init()" in files[path] for path in sources if not is_test_file(path))

    def acts_on_load(importer: str, path: str) -> bool:
        if folder := own_folder(modules, path):
            return folder != importer and has_init(folder)
        return bool(_ACTS_BY_IMPORT.fullmatch(path)) if is_standard(path) else not _ONLY_CHECKS.search(path)

    return acts_on_load


def excerpt(files: Files, path: str, names: Collection[str]) -> str:
    """The file with only these tests and what they call. The files that hold more of their suites follow it."""
    folder = posixpath.dirname(path)
    sources = {each: Source(files[each]) for each in files if is_test_file(each) and posixpath.dirname(each) == folder}
    chosen = [each for each in sources[path].declarations if is_test_function(each) and each.names[0] in names]
    set_up = [each for each in sources[path].declarations if is_main(each) or each.names == ["init"]]
    needed = _reached([*chosen, *set_up], sources.values())
    gone = going_with_cases(sources.values(), spared=needed)
    pieces = [_without(sources[path], gone)]
    missing = needed & going_with_cases(sources.values())
    for other, source in sources.items():
        if other != path and not missing.isdisjoint(source.declarations):
            pieces.append(f"{posixpath.basename(other)}\n{_without(source, gone)}")
    return _NEXT_FILE.join(pieces)


def excerpted_files(code: str, name: str) -> dict[str, bytes]:
    """By their names. The first has the given one."""
    first, *rest = re.split(rf"{_NEXT_FILE}([^/\n]+_test\.go)\n", code)
    named = {name: first, **dict(zip(rest[::2], rest[1::2], strict=True))}
    return {name: content.encode(errors="replace") for name, content in named.items()}


def _reached(tests: list[Declared], sources: Collection[Source]) -> set[Declared]:
    """A type leads to its methods."""
    by_name: dict[str, list[Declared]] = {}
    for each in (each for source in sources for each in source.declarations):
        for name in [each.receiver] if each.receiver else each.names:
            by_name.setdefault(name, []).append(each)
    members = [each for source in sources for each in source.declarations if _is_member(each)]
    reached, waiting = set(), list(tests)
    while waiting:
        if (declared := waiting.pop()) not in reached:
            reached.add(declared)
            waiting += [each for name in set(map(text, declared.mentions)) - {"_"} for each in by_name.get(name, ())]
            if _RUNS_EVERY_MEMBER.search(declared.node.text or b""):
                waiting += members
    return reached


def _without(source: Source, gone: set[Declared]) -> str:
    """An excerpt is judged as it is, so it must build."""
    if all(each.name not in ("", ".") for each in source.imports):
        return source.without(gone, lambda path: True).decode(errors="replace")
    # Where it is unclear which imports are used, the other tests stay, under a name that Go never runs.
    mentions = Counter(text(name) for each in source.declarations for name in each.mentions)
    tests = (each for each in source.declarations if each in gone and is_test_function(each))
    names = (name for each in tests for name in each.node.children_by_field_name("name") if mentions[text(name)] == 1)
    return spliced(source.content, ((name.start_byte, name.end_byte, "_") for name in names)).decode(errors="replace")
