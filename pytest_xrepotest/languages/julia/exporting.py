"""Adds a file of tests to a Julia package, as its authors would."""

import posixpath
import re
from collections.abc import Iterator
from random import Random

from pytest_xrepotest.languages.julia import own_tests
from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.cases import ENTRY_FILE, TestFiles
from pytest_xrepotest.languages.julia.extras import declaring
from pytest_xrepotest.languages.julia.installing import PROJECT_FILES, project_table
from pytest_xrepotest.languages.julia.syntax import recover
from pytest_xrepotest.languages.kit.exporting import commonest, free_label, names_in
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with, scripts, settings_above
from pytest_xrepotest.languages.kit.syntax import spliced, text, walk
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter, Sandbox, SuiteRequest, SuiteRun

_FORMS = ("{}_test.jl", "{}_tests.jl", "test_{}.jl", "test-{}.jl")
_JULIA = "julia --startup-file=no"
_FORMATTER_PROJECT = "/opt/dependencies/formatter"


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    root = nearest_with(files, focal.path, *PROJECT_FILES) or "."
    folder, entry = inside(root, "test"), inside(root, ENTRY_FILE)
    taken = set(map(str.lower, names_in(files, folder)))
    form = commonest(_FORMS, taken)
    name = form.format(free_label(label, lambda each: form.format(each) in taken))
    used = _used(code.encode())
    missing = [each for each in ("Test", project_table(files, root).get("name")) if each and each not in used]
    head = f"using {', '.join(missing)}\n\n" if missing else ""
    before = files.get(entry, b"").rstrip()
    parts = [before, b"" if "Test" in _used(before) else b"using Test", _including(name)]
    placed = {
        inside(folder, name): f"{head}{code.rstrip()}\n".encode(),
        entry: b"\n\n".join(filter(None, parts)) + b"\n",
    }
    tests = f"^{re.escape(name.removesuffix('.jl'))}(::|$)"
    yield Addition(placed | declaring(files, root, {"Test", *_used(code.encode(), anywhere=True)}), tests, root)


def _including(name: str) -> bytes:
    return f'@testset "{name.removesuffix(".jl")}" begin\n    include("{name}")\nend'.encode()


def _used(source: bytes, *, anywhere: bool = False) -> set[str]:
    """The modules that the top of a file brings in whole. Or else all names in any of its imports."""
    root = recover(source)
    if anywhere:
        return {name for node in walk(root) if node.type in kinds.IMPORTS for name in re.findall(r"\w+", text(node))}
    lists = (kinds.statements(node) for node in root.children if node.type == "using_statement")
    return {text(each) for modules in lists for each in modules}


def _run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest) -> SuiteRun:
    """A suite is a script, whose statements need their order. Only the added files can move."""
    entry, order = inside(request.folder, ENTRY_FILE), request.order
    if request.added and str(order) != "usual":
        sandbox.write({f"{sandbox.paths.repo}/{entry}": _reordered(files, entry, request)})
    return own_tests.run(sandbox, files, timeout, entry)


def _reordered(files: Files, entry: str, request: SuiteRequest) -> bytes:
    """Reversed, they come before the first test. Shuffled, each comes before any of the tests, or last."""
    source, tests = files[entry], TestFiles(files)
    names = [posixpath.basename(path) for path in request.added]
    statements = kinds.statements(recover(source))
    own = [node for node in statements if not any(f'include("{name}")' in text(node) for name in names)]
    starts = [node.start_byte for node in own if tests.runs_cases(entry, node)] + [len(source)]
    chance = Random(request.order.seed)
    order = names[::-1] if request.order.is_reversed else chance.sample(names, len(names))
    moved = dict.fromkeys(starts, b"")
    for name in order:
        moved[starts[0] if request.order.is_reversed else chance.choice(starts)] += b"using Test\n%s\n" % _including(
            name
        )
    removed = [(*node.byte_range, b"") for node in statements if node not in own]
    return spliced(source, [*removed, *((at, at, code) for at, code in moved.items())])


def _formatter(files: Files, path: str) -> Formatter | None:
    if not path.endswith(".jl"):
        return None
    if settings_above(files, path, ".JuliaFormatter.toml"):
        name, call = "JuliaFormatter", "JuliaFormatter.format_file(abspath(ARGS[1]))"
    elif re.search(r"\brunic\b", scripts(files), re.IGNORECASE):
        name, call = "Runic", 'exit(Runic.main(["--inplace", ARGS[1]]))'
    else:
        return None
    julia = f"JULIA_DEPOT_PATH={_FORMATTER_PROJECT}/depot: {_JULIA} --project={_FORMATTER_PROJECT}"
    install = f"""{julia} -e 'import Pkg; Pkg.add("{name}")'"""
    return Formatter(
        name, f"""{julia} -e 'import {name}; {call}' "$1\"""", f"{julia} -e 'import {name}'", install=install
    )


EXPORTER = Exporter(_additions, _run, _formatter, moves_own_tests=False)
