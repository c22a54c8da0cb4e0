"""Finds which methods each of a repository's examples enters, and makes answers of those examples."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from tree_sitter import Node

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import inside, text_of
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.kit.syntax import ancestors, text
from pytest_xrepotest.languages.ruby import cases, projects, specs
from pytest_xrepotest.languages.ruby.outline import OUTLINE
from pytest_xrepotest.languages.ruby.syntax import parse
from pytest_xrepotest.protocols import Files, Sandbox, Status, TracedTest, Tracer

_STATUSES: dict[str, Status] = {"pending": "skipped", "passed": "passed", "failed": "failed"}
#: The name of the examples that cannot be cut out of their file, as those that a macro makes.
_REST = "the rest"
_NAMED_AS_UNIT_TESTS = re.compile(rf"(^|/){cases.UNIT_TEST}$|(^|/)spec/spec_helper\.rb$")
_UNIT_TESTS = re.compile(rb"^\s*(def test_|(test|it|should) [\"']|require\W+minitest/autorun)", re.MULTILINE)
_RECORD = re.compile(r"([^\t]+)\t(pending|passed|failed)\t([\d,]*)((?:\t[\d,]*:[^\t]+)*)")


def _trace(sandbox: Sandbox, files: Files, timeout: float) -> list[TracedTest]:
    roots = projects.Roots(files)
    by_root: dict[str, list[str]] = defaultdict(list)
    for path in cases.test_files(files):
        by_root[roots.of(path)].append(path)
    found: list[TracedTest] = []
    for root, paths in sorted(by_root.items()):
        if (root == "." or role_of(f"{root}/", OUTLINE) == "code") and _uses_rspec(files, root, paths):
            found += _tests(files, _run(sandbox, files, root, paths, timeout), sandbox.paths.repo)
    return found


def _uses_rspec(files: Files, root: str, paths: list[str]) -> bool:
    """Minitest has files of specs too."""
    if inside(root, ".rspec") in files or any(b"RSpec" in files[path] for path in paths):
        return True
    own = [path for path in paths if path.startswith(f"{projects.specs_folder(files, root)}/")]
    return bool(own) and not any(b"minitest/autorun" in files[path] for path in own)


def _run(sandbox: Sandbox, files: Files, root: str, paths: list[str], timeout: float) -> str:
    tools, folder = sandbox.paths.tools, inside(sandbox.paths.repo, root)
    report, listing = f"{sandbox.paths.out}/trace", f"{sandbox.paths.stage}/specs"
    projects.prepare(sandbox, folder, f"{tools}/traced")
    lines = (f"{posixpath.relpath(path, root)}\t{_unnamed_helper(files, root, path)}\n" for path in paths)
    sandbox.write({listing: "".join(lines).encode()})
    command = shlex.join(["ruby", f"{tools}/bin/trace.rb", f"{tools}/traced", report, sandbox.paths.repo, listing])
    run = sandbox.run(command, timeout=timeout, cwd=folder, env=projects.LOCALE)
    if run.timed_out:
        raise HarnessError("they ran over --xrepotest-build-timeout")
    written = sandbox.read(report)
    if not run.ok or (written == b"" and "Error" in run.output):
        raise HarnessError(run.output.strip()[: projects.SHOWN_CHARACTERS])
    if written is None:
        raise HarnessError("their trace is too large to read")
    return written.decode(errors="replace")


def _unnamed_helper(files: Files, root: str, path: str) -> str:
    """In a run of the whole suite, a file that loads no helper has the one that the others load."""
    helpers, naming = projects.helpers_of(files, root), text_of(files, ".", path) + text_of(files, root, ".rspec")
    return helpers[0] if helpers and not re.search(r"(require|^-r\b).*helper\b", naming, re.MULTILINE) else ""


class TestNames:
    """Examples that come from one statement of a file are one test."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._spans: dict[str, list[range]] = {}

    def of(self, file: str, lines: Iterable[int]) -> str:
        """`lines` are those of the file through which an example came to be defined, from the outside in."""
        if file not in self._spans:
            self._spans[file] = [_lines(node) for node in _statements(parse(self._files.get(file, b"")))]
        return next((f"line {span.start}" for line in lines for span in self._spans[file] if line in span), _REST)


def _tests(files: Files, report: str, repository: str) -> Iterator[TracedTest]:
    statuses: dict[tuple[str, str], set[Status]] = defaultdict(set)
    entered: dict[tuple[str, str], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    names = TestNames(files)
    definitions: dict[str, set[int]] = {}
    for record in filter(None, map(_RECORD.fullmatch, report.split("\n"))):
        file = posixpath.relpath(record[1], repository)
        key = file, names.of(file, _numbers(record[3]))
        statuses[key].add(_STATUSES[record[2]])
        for lines, _, place in (each.partition(":") for each in record[4].split("\t")[1:]):
            path = posixpath.relpath(place, repository)
            if path not in definitions:
                definitions[path] = _definitions(files.get(path, b""))
            entered[key][path].update(definitions[path].intersection(_numbers(lines)))
    for key, seen in statuses.items():
        yield TracedTest(*key, max(seen, key=list(_STATUSES.values()).index), entered[key])


def _numbers(listed: str) -> list[int]:
    return [int(each) for each in listed.split(",") if each]


def _definitions(source: bytes) -> set[int]:
    """A block that `define_method` took is entered like a method, though the method around it is not."""
    return {number for number, line in enumerate(source.split(b"\n"), 1) if re.search(rb"\bdef\b", line)}


def _lines(node: Node) -> range:
    return range(node.start_point.row + 1, node.end_point.row + 2)


def _statements(root: Node) -> list[Node]:
    """Those that define examples, and that can be left out."""

    def defines_examples(node: Node) -> bool:
        return specs.is_example(node) or re.fullmatch(r"it_\w+|include_examples", specs.method_of(node)) is not None

    return list(specs.outermost(root, defines_examples))


def _excerpt(files: Files, path: str, names: Collection[str]) -> str:
    source = files[path]
    root = parse(source)
    statements = _statements(root)
    kept = [node for node in statements if f"line {_lines(node).start}" in names]
    # Beside examples, `include_examples` gives its group hooks and helpers.
    groups = {group for node in kept for group in ancestors(node)}
    needed = [node for node in statements if specs.method_of(node) == "include_examples" and node.parent in groups]
    code = specs.without(source, root, set(statements) - {*kept, *needed})
    code = _before_first(code, _shared_groups(files, path, code), holds_a_group=True)
    helper = _unnamed_helper(files, projects.Roots(files).of(path), path)
    return _before_first(code, f'require "{helper}"\n'.encode() if helper else b"").decode(errors="replace")


def _shared_groups(files: Files, path: str, code: bytes) -> bytes:
    """The sandbox has them without their examples, so the excerpt brings those that it names."""
    roots = projects.Roots(files)
    waiting = {}
    for other in cases.test_files(files):
        if other != path and b"shared_" in files[other] and roots.of(other) == roots.of(path):
            for group in specs.shared_examples(parse(files[other])):
                name = text(specs.first_argument(group)).strip("\"':").partition("#{")[0]
                waiting[name.encode(), other] = [group, *ancestors(group)][-2].text or b""
    found: list[bytes] = []
    while named := [key for key in waiting if any(key[0] in each for each in (code, *found))]:
        found += map(waiting.pop, named)
    return b"".join(each + b"\n\n" for each in dict.fromkeys(found))


def _before_first(code: bytes, addition: bytes, *, holds_a_group: bool = False) -> bytes:
    """Before the first statement, and so after the magic comments."""
    if not addition:
        return code
    statements = [node for node in parse(code).named_children if node.type != "comment"]
    if holds_a_group:
        statements = [node for node in statements if specs.is_group(node) or any(specs.outermost(node, specs.is_group))]
    start = statements[0].start_byte if statements else 0
    return code[:start] + addition + code[start:]


def _unseen(files: Files) -> str:
    paths = (path for path in cases.test_files(files) if _NAMED_AS_UNIT_TESTS.search(path))
    has_others = any(_UNIT_TESTS.search(files[path]) for path in paths)
    return "tests for Minitest or test-unit" if has_others else ""


TRACER = Tracer(_trace, _excerpt, _unseen)
