"""What is left of a folder's `_test.go` files, made to fit an answer."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from pytest_xrepotest.languages.go.cases import is_main
from pytest_xrepotest.languages.go.scopes import is_member, member_after
from pytest_xrepotest.languages.go.sources import Declared, Import, Source
from pytest_xrepotest.languages.kit.syntax import Splice, parts, spliced, text, walk

#: Goes after the name of a helper that gives way. It keeps an exported name exported.
_SUFFIX = "_ofTheRepository"
_PLACE = re.compile(r"^(?:vet: )?([^\s:][^\n:]*_test\.go):(\d{1,9}):", re.MULTILINE)
_CLASH = re.compile(r"redeclared|already declared")
#: Those that older code declares for itself.
_BUILT_IN = frozenset(("any", "clear", "comparable", "max", "min"))


def complaints(output: str) -> list[tuple[str, int]]:
    """The name and the line of each test file where a go command found an error."""
    return [(posixpath.basename(path), int(line)) for path, line in _PLACE.findall(output)]


@dataclass(frozen=True)
class Helpers:
    #: By their names.
    files: Mapping[str, Source]
    #: The name of the package under test.
    package: str
    import_path: str

    def beside(self, answer: Mapping[str, Source]) -> "Helpers":
        """Where the answer declares a helper's name, the helper gets another, and the other helpers follow it."""
        files = {name: source for name, source in self.files.items() if name not in answer}
        outside = [name for name, source in files.items() if source.package != self.package]
        is_inside = all(source.package == self.package for source in answer.values())
        if is_inside and not any(_acts_on_load(files[name]) for name in outside):
            # It spares a package's compilation.
            files = {name: source for name, source in files.items() if name not in outside}
        return replace(self, files=files)._giving_way(answer.values(), ())

    def after(self, output: str, answer: Mapping[str, Source]) -> "Helpers | None":
        """Fewer or renamed helpers, where they may have caused the errors of a build. Otherwise None."""
        errors = [each for each in complaints(output) if each[0] in self.files]
        if errors:
            files = dict(self.files)
            for name in {name for name, _ in errors}:
                if less := _without(files.pop(name), {line for file, line in errors if file == name}):
                    files[name] = less
            return replace(self, files=files)
        if self.files and _CLASH.search(output):
            return self.none()
        declared = _BUILT_IN.intersection(name for source in self.files.values() for name in source.names)
        if shadowed := [name for name in declared if any(name.encode() in each.content for each in answer.values())]:
            return self._giving_way(answer.values(), shadowed)
        return None

    def none(self) -> "Helpers":
        return replace(self, files={})

    def lost_in(self, fewer: "Helpers") -> Iterator[str]:
        """The files and declarations that a later version lacks, for people."""
        for file, source in self.files.items():
            if file not in fewer.files:
                yield file
            else:
                kept = {name.replace(_SUFFIX, "") for name in fewer.files[file].names}
                gone = {name.replace(_SUFFIX, "") for name in source.names} - kept
                yield from (f"{name} in {file}" for name in sorted(gone))

    def _giving_way(self, answer: Collection[Source], also: Collection[str]) -> "Helpers":
        has_main = any(is_main(each) for source in answer for each in source.declarations)
        renamed: dict[str, set[str]] = {}
        declared: dict[str, set[str]] = {}
        for package in (self.package, f"{self.package}_test"):
            own = [source for source in answer if source.package == package]
            declared[package] = {name for source in own for name in source.names}
            taken = {*also, *declared[package], *(each.name for source in own for each in source.imports)}
            if has_main:
                taken.add("TestMain")
            renamed[package] = {
                name for source in self.files.values() if source.package == package for name in source.names & taken
            }
        members = set(_members(self.files.values(), {name for names in renamed.values() for name in names}))
        files = dict(self.files)
        for name, source in self.files.items():
            clashing = [each for each in source.imports if each.name in declared.get(source.package, ())]
            own_names = renamed.get(source.package, set())
            if clashing or own_names or renamed[self.package]:
                splices = self._renamings(source, own_names, renamed[self.package], members, clashing)
                files[name] = Source(spliced(source.content, set(splices)))
        return replace(self, files=files)

    def _renamings(
        self, source: Source, names: set[str], inside: set[str], members: set[str], imports: list[Import]
    ) -> Iterator[Splice]:
        """`inside` has the names that change in the package under test, which the file may import."""
        yield from (each.named(each.name + _SUFFIX) for each in imports)
        aliases = {each.name for each in source.imports if each.path == self.import_path}
        names = names | {each.name for each in imports}
        if "." in aliases:
            names |= {name for name in inside if name[:1].isupper()}
        for declared in source.declarations:
            nodes = [node for node in declared.mentions if text(node) in names]
            qualified = (member_after(node) for node in declared.mentions if text(node) in aliases)
            nodes += [node for node in qualified if node and text(node) in inside]
            if declared.receiver and declared.receiver not in names and declared.names[0] in names:
                nodes += declared.node.children_by_field_name("name")
            if members:
                leaves = (node for node in walk(declared.node) if node.type.endswith("identifier"))
                nodes += [node for node in leaves if text(node) in members and is_member(node)]
            yield from ((node.end_byte, node.end_byte, _SUFFIX) for node in nodes)


def _members(sources: Collection[Source], renamed: set[str]) -> Iterator[str]:
    """The names after a dot that change too: those of embedded types, and of methods that no other package can have."""
    for owner, _, method in (name.partition(".") for name in renamed):
        if method[:1].islower() and owner not in renamed:
            yield method
    for source in sources if renamed else ():
        for node in walk(source.root):
            is_embedded = node.type == "field_declaration" and not node.child_by_field_name("name")
            if is_embedded and (name := text(parts(node)[0]).partition("[")[0]) in renamed:
                yield name


def _acts_on_load(source: Source) -> bool:
    variables = (each.node for each in source.declarations if each.node.type == "var_declaration")
    return (
        any(each.name == "_" for each in source.imports)
        or any(each.names == ["init"] or is_main(each) for each in source.declarations)
        or any(node.type == "call_expression" for variable in variables for node in walk(variable))
    )


def _without(source: Source, errors: set[int]) -> Source | None:
    """Without the imports and declarations on these lines. None if there are none, and the whole file has to go."""
    gone: list[Declared | Import] = [each for each in source.imports if each.node.start_point.row + 1 in errors]
    gone += [each for each in source.declarations if any(line in each.lines for line in errors)]
    return Source(source.without(gone, lambda path: path in ("embed", "unsafe"))) if gone else None
