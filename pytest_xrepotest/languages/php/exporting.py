"""Adds a test class to a PHP package, as its authors would."""

import posixpath
import re
from collections.abc import Iterator

from pytest_xrepotest.languages.kit.exporting import file_names, free_label
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with, settings_above, table, table_of
from pytest_xrepotest.languages.kit.syntax import Splice, spliced, text
from pytest_xrepotest.languages.php import own_tests
from pytest_xrepotest.languages.php.names import mentions
from pytest_xrepotest.languages.php.placement import class_name, placement
from pytest_xrepotest.languages.php.settings import settings_in
from pytest_xrepotest.languages.php.syntax import parse
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter

_KNOWS_ITS_PLACE = re.compile(rb"\b__(DIR|FILE)__\b")
_RELATIVE = ("self", "static", "parent")
_HEAD = re.compile(rb"\A\s*<\?php\s*(declare\s*\([^)]*\)\s*;)?")
#: A tool finds its settings only where it starts, and a package's own copy is the one to use.
_AT_THE_ROOT = (
    'file=$PWD/$1; until [ -f composer.json ] || [ "$PWD" = / ]; do cd ..; done; PATH=$PWD/vendor/bin:$PATH; {}'
)
#: By the files of their settings.
_FORMATTERS = {
    ("pint.json",): "pint",
    (".php-cs-fixer.php", ".php-cs-fixer.dist.php"): "php-cs-fixer fix --using-cache=no --path-mode=intersection",
    ("phpcs.xml", "phpcs.xml.dist", ".phpcs.xml", ".phpcs.xml.dist"): "phpcbf --no-cache",
}


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    taken = file_names(files)
    label = free_label(label, lambda each: f"{class_name(each)}.php".lower() in taken)
    placed = placement(files, focal, code, label)
    ((as_judged, source),) = placed.files.items()
    root, name = placed.folder, posixpath.basename(as_judged)
    best = as_judged if _KNOWS_ITS_PLACE.search(source) else inside(_folder_for(files, focal, root, as_judged), name)
    ways = [(best, _in_namespace(source, _namespace_of(files, root, best))), (best, source), (as_judged, source)]
    for path, content in dict.fromkeys(ways):
        yield Addition({path: content}, rf"(^|[.\\]){class_name(label)}::", root)


def _folder_for(files: Files, focal: Focal, root: str, as_judged: str) -> str:
    """Beside the tests of the file, or else among the tests whose path is most like its own, in a suite."""
    settings, usual = settings_in(files.get, root), posixpath.dirname(as_judged)
    tests = [
        path
        for path in files
        if path.endswith("Test.php") and nearest_with(files, path, "composer.json") in (root, None)
    ]
    tests = settings.in_suites(tests) if settings else [path for path in tests if path.startswith(f"{usual}/")]
    own, around = posixpath.basename(focal.path).removesuffix(".php") + "Test.php", set(focal.path.split("/")[:-1])

    def distance(path: str) -> tuple[object, ...]:
        folders = set(path.split("/")[:-1])
        return posixpath.basename(path) != own, len(folders ^ around), not {"Unit", "unit"} & folders, path

    return posixpath.dirname(min(tests, key=distance, default=as_judged))


def _namespace_of(files: Files, root: str, path: str) -> str:
    """The one that PSR-4 asks for, if the package maps the file's folder."""
    manifest, folder = table_of(files, root, "composer.json"), posixpath.dirname(path) + "/"
    for prefix, places in {**table(manifest, "autoload", "psr-4"), **table(manifest, "autoload-dev", "psr-4")}.items():
        for place in places if isinstance(places, list) else [places]:
            if folder.startswith(top := inside(root, str(place)) + "/"):
                return (prefix + folder.removeprefix(top).replace("/", "\\")).strip("\\")
    return ""


def _in_namespace(source: bytes, namespace: str) -> bytes:
    """Each name keeps its meaning. A file with several namespaces stays as it is."""
    root = parse(source)
    spaces = [node for node in root.children if node.type == "namespace_definition"]
    head = _HEAD.match(source)
    if not (namespace and head) or spaces[1:] or any(each.child_by_field_name("body") for each in spaces):
        return source
    old = text(spaces[0].child_by_field_name("name")) if spaces else ""
    if old == namespace:
        return source
    found = list(mentions(root))
    own = {each.names[0] for each in found if each.declares} | {f"{old}\\{word}".lstrip("\\") for word in _RELATIVE}
    outside = [
        each
        for each in found
        if each.names[0] == f"{old}\\{text(each.node)}".lstrip("\\")
        and each.names[0] not in own
        and each.kind == "class"
    ]
    splices: list[Splice] = [
        (*each.node.byte_range, f"\\{each.names[0]}") for each in outside if "\\" in text(each.node)
    ]
    imported = sorted({each.names[0] for each in outside if "\\" not in text(each.node)})
    lines = f"namespace {namespace};" + "\n" * bool(imported) + "".join(f"\nuse {each};" for each in imported)
    if spaces:
        return spliced(source, [*splices, (*spaces[0].byte_range, lines)])
    end = len(head[0].rstrip())
    return spliced(source, [*splices, (end, end, f"\n\n{lines}")])


def _formatter(files: Files, path: str) -> Formatter | None:
    """Settings name rules from other packages, so only the project's own install of the tool will do."""
    for names, command in _FORMATTERS.items():
        if settings_above(files, path, *names):
            name = command.split()[0]
            # phpcbf exits with 1 or 2 once it has changed something.
            run = f'PHP_CS_FIXER_IGNORE_ENV=1 {command} "$file"; [ $? -le {2 if name == "phpcbf" else 0} ]'
            return Formatter(name, _AT_THE_ROOT.format(run), _AT_THE_ROOT.format(f"command -v {name}"))
    return None


EXPORTER = Exporter(_additions, own_tests.run, _formatter)
