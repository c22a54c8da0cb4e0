"""Leaves out of a package's files what a test cannot reach, since compiling it would take most of a verdict's time.

Names decide, so too much may stay. An exported method that nothing names can still be called through an interface or
by reflection. It becomes a stub that calls an undefined function, so the linker refuses a binary that may need it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_xrepotest.languages.go.scopes import member_after
from pytest_xrepotest.languages.go.sources import Declared, Source
from pytest_xrepotest.languages.go.syntax import FUNCTIONS
from pytest_xrepotest.languages.kit.syntax import Splice, body_of, text, walk

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'|\.\.\.|\d[\w.]*"""
    r"|(\.\s*)?(\w+)(?=(\s*\.(?!\.))?)",
    re.DOTALL,
)
#: Either kind of directive can reach beyond the declaration that it stands at.
_DIRECTIVE = re.compile(rb"//go:linkname|(//|/\*)line ")
_INTERFACE = re.compile(r"interface(?!\s*\{\s*\})")
_RUN_BY_GO = re.compile(r"init$|Test|Benchmark")
#: The grammar reads `register[T](x)` and `table[key](x)` as conversions.
_MAY_ACT = ("call_expression", "type_conversion_expression", "<-")
#: The standard library calls these through interfaces, so leaving them out would mostly cost a second build.
_USUAL_METHODS = re.compile(
    r"(Go)?String|Error|Unwrap|Is|As|Format|Len|Less|Swap|Read|Write|Close|Scan|Value|Set|(Unm|M)arshal\w+"
)
#: Standard packages that do nothing by being loaded, and import none that does.
_INERT = re.compile(
    r"bufio|bytes|context|database/sql/driver|encoding(/(base64|binary|csv|hex|json|xml))?|errors|flag|fmt|io(/ioutil)?"
    r"|log|maps|math(/\w+)?|net(/url)?|os|path(/filepath)?|reflect|regexp|slices|sort|strconv|strings|sync(/atomic)?"
    r"|testing|text/template|time|unicode(/\w+)?"
)


@dataclass(frozen=True)
class _Words:
    #: Those that follow a dot or stand in an interface, and so may be names of methods.
    members: frozenset[str]
    #: Those that follow no dot, and so may be names of the package.
    free: frozenset[str]
    #: The names of the imports in use.
    imports: frozenset[str]


class _Part:
    """A declaration, with what it needs."""

    def __init__(self, declared: Declared, file: "File") -> None:
        self.declared, self._file = declared, file
        self.names = frozenset(declared.names) - {"_"}
        self.receiver = declared.receiver
        self.method = declared.names[0].partition(".")[2] if self.receiver else ""
        self.has_alias = any(each.type == "type_alias" for each in declared.node.children)
        self.is_root = not self.receiver and self._acts_unnamed()

    @cached_property
    def words(self) -> _Words:
        return self._words(self.declared.node.end_byte)

    @cached_property
    def signature(self) -> _Words:
        return self._words(body_of(self.declared.node).start_byte)

    @cached_property
    def must_have_body(self) -> bool:
        is_generic = "[" in text(self.declared.node.child_by_field_name("receiver"))
        return is_generic or bool(_USUAL_METHODS.fullmatch(self.method))

    def _acts_unnamed(self) -> bool:
        node = self.declared.node
        if node.type in FUNCTIONS:
            return bool(_RUN_BY_GO.match(self.declared.names[0]))
        inside = walk(node, skip=("func_literal",)) if node.type == "var_declaration" else ()
        return any(each.type in _MAY_ACT for each in inside)

    def _words(self, end: int) -> _Words:
        node, content = self.declared.node, self._file.source.content
        # A method's own name must not keep a function of that name.
        name = node.child_by_field_name("name") if self.receiver else None
        pieces = [(node.start_byte, name.start_byte), (name.end_byte, end)] if name else [(node.start_byte, end)]
        code = b" ".join(content[start:stop] for start, stop in pieces).decode(errors="replace")
        tokens = set(_TOKEN.findall(code))
        every = frozenset(word for _, word, _ in tokens)
        free = frozenset(word for dot, word, _ in tokens if not dot)
        imports = self._file.import_names & {word for dot, word, qualifies in tokens if qualifies and not dot}
        if any(word in imports for dot, word, qualifies in tokens if not qualifies and not dot):
            # A local name may hide the import.
            imports &= {text(each) for each in self.declared.mentions if each.start_byte < end and member_after(each)}
        is_external = self._file.source.package.endswith("_test")
        members = every if _INTERFACE.search(code) else frozenset(word for dot, word, _ in tokens if dot)
        return _Words(members, every if is_external else free, frozenset(imports))


class File:
    """A source file, read once for all the builds that it is in."""

    def __init__(self, content: bytes) -> None:
        self.source = Source(content)
        self.import_names = {each.name for each in self.source.imports}
        # Only the compiler can tell where a dot import or one of unknown name is used.
        self.stays_whole = self.source.root.has_error or bool(
            self.import_names & {"", "."} or _DIRECTIVE.search(content)
        )

    @cached_property
    def parts(self) -> list[_Part]:
        return [_Part(each, self) for each in self.source.declarations]

    @cached_property
    def words(self) -> list[_Words]:
        if not self.stays_whole:
            return [part.words for part in self.parts]
        every = frozenset(re.findall(r"\w+", self.source.content.decode(errors="replace")))
        return [_Words(every, every, frozenset())]


class Pruning:
    """What stays of some files, beside others that stay whole."""

    def __init__(self, files: Sequence[File], whole: Collection[File], roots: Collection[str], *, stubs: bool) -> None:
        """`roots` are names that stay. Without `stubs`, a type that stays has all its exported methods in full."""
        self._whole = {*whole, *(file for file in files if file.stays_whole)}
        self._kept: set[_Part] = set()
        self._stubs: set[_Part] = set()
        waiting = [part for file in files if file not in self._whole for part in file.parts]
        given = [each for file in self._whole for each in file.words] if waiting else []
        members = set(roots).union(*(each.members for each in given))
        free = set(roots).union(*(each.free for each in given))
        # A method that is declared on an alias belongs to a type of another name.
        aliases = {name for file in files for part in file.parts if part.has_alias for name in part.names}
        free |= aliases.intersection(part.receiver for part in waiting)
        known = -1
        while known < (known := len(members) + len(free)):
            for part in waiting:
                if not part.receiver:
                    stays = part.is_root or not free.isdisjoint(part.names)
                elif part.receiver not in free:
                    continue
                elif not (stays := part.method in members) and part.method[0].isupper():
                    stays = part.must_have_body or not stubs
                    if not stays and part not in self._stubs:
                        self._stubs.add(part)
                        members |= part.signature.members
                        free |= part.signature.free
                if stays:
                    self._kept.add(part)
                    members |= part.words.members
                    free |= part.words.free
            waiting = [part for part in waiting if part not in self._kept]
        self._stubs -= self._kept

    @property
    def has_stubs(self) -> bool:
        return bool(self._stubs)

    def imports(self, file: File) -> list[str]:
        """The paths that a file still imports."""
        used = self._imports_in_use(file)
        return [each.path for each in file.source.imports if each.name in used or not _INERT.fullmatch(each.path)]

    def is_empty(self, file: File) -> bool:
        stays = file in self._whole or any(part in self._kept or part in self._stubs for part in file.parts)
        return not stays and not self.imports(file)

    def splices(self, file: File) -> Iterator[Splice]:
        """Every line stays where it is."""
        if file in self._whole:
            return
        source, used = file.source, self._imports_in_use(file)
        for each in source.imports:
            if each.name not in used:
                yield source.erased_import(each) if _INERT.fullmatch(each.path) else each.named("_")
        stubs = [part for part in file.parts if part in self._stubs]
        # It is declared and never defined.
        missing = f"xrepotestLeftOut_{stubs[0].receiver}_{stubs[0].method}" if stubs else ""
        for part in file.parts:
            if part in self._stubs:
                start, end = body_of(part.declared.node).byte_range
                yield start, end, f"{{ for {{ {missing}() }}" + "\n" * source.content.count(b"\n", start, end) + "}"
            elif part not in self._kept:
                yield source.erased(part.declared.first, part.declared.node)
        if stubs:
            yield len(source.content), len(source.content), f"\nfunc {missing}()\n"

    def _imports_in_use(self, file: File) -> set[str]:
        if file in self._whole:
            return file.import_names
        kept = (part.words.imports for part in file.parts if part in self._kept)
        return {"_"}.union(*kept, *(part.signature.imports for part in file.parts if part in self._stubs))
