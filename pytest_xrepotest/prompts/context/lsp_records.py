"""The records of `lsp_context`: argument types, and the definitions and references of the names in a function."""

import itertools
import re
from collections.abc import Iterable, Iterator

from pytest_xrepotest.languages.kit import outlines
from pytest_xrepotest.languages.kit.syntax import text
from pytest_xrepotest.prompts.context.corpus import lines_of, tidied
from pytest_xrepotest.prompts.context.definitions import Definition, SourceFile, Use
from pytest_xrepotest.prompts.context.symbols import Symbols
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.store.jsonl import Record

#: A path, which is absolute outside the repository, and a line from 0.
Location = tuple[str, int]

_MOST_NAMES = 80
_NAMES_WITH_REFERENCES = 6
_REFERENCES = 2
_LINES_AROUND = 5
_MOST_DEFINITION_LINES = 120
_KEY_NAMES = 10
_TOKEN_TYPES = {"function": "function", "type": "type", "constant": "identifier"}


class Resolver:
    """Finds where names are defined and used, by the index. `ServerResolver` asks a language server instead."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def definitions(self, file: SourceFile, use: Use, owner: str) -> Iterable[Location]:
        return [(each.path, each.first_row) for each in self._symbols.resolve(use, file, owner)]

    def references(self, file: SourceFile, use: Use, meant: Definition) -> Iterable[Location]:
        return self._symbols.rows_using(meant.name, meant.path)

    def outside(self, path: str) -> SourceFile | None:
        """A file of one of the repository's dependencies."""
        return None


class LspRecords:
    def __init__(self, symbols: Symbols, resolver: Resolver, focal: Focal) -> None:
        self._function = focal.function
        self._symbols, self._resolver = symbols, resolver
        self._file = symbols.parse(focal.path, focal.source)
        self._rows = range(self._function.start_line - 1, self._function.end_line)
        self._own = self._file.around(self._rows[0])
        self._owner = self._own.owner if self._own else ""

    def fields(self) -> Record:
        """For the task's `function_component`."""
        tokens = list(self._tokens())
        named = {kind: [each["word"] for each in tokens if each["type"] == kind] for kind in ("type", "function")}
        summary = {
            "total_tokens": len(tokens),
            "tokens_with_definitions": sum("definition" in each for each in tokens),
            "tokens_with_references": sum(bool(each.get("references")) for each in tokens),
            "key_types": named["type"][:_KEY_NAMES],
            "key_functions": named["function"][:_KEY_NAMES],
        }
        analysis = {"tokens": tokens, "summary": summary}
        return {"argument_definitions_lsp": list(self._arguments()), "focal_method_analysis": analysis}

    def _arguments(self) -> Iterator[Record]:
        declared = list(outlines.parameters(self._symbols.corpus.outline, self._function))
        if self._owner and not any(self._owner in re.findall(r"\w+", text(node)) for _, node in declared):
            # The receiver's type is named outside the function, so there is no position to ask a server about.
            found = self._symbols.resolve(Use(self._owner, None, 0, 0), self._file, "")
            yield self._argument("self", self._owner, [(self._symbols.file(each.path), each) for each in found[:1]])
        for name, node in declared:
            yield self._argument(name, text(node), [each for use in self._file.uses(node) for each in self._find(use)])

    def _argument(self, name: str, declared: str, found: list[tuple[SourceFile, Definition]]) -> Record:
        definitions = (
            {
                "type_name": each.name,
                "definition": _code(file, each),
                "location": self._place(each.path, each.first_row, each.last_row),
            }
            for file, each in found
            if each.kind != "function"
        )
        return {"name": name, "type": declared, "definitions": list(definitions)}

    def _tokens(self) -> Iterator[Record]:
        uses = [use for use in self._file.uses(self._function.node) if not use.is_local][:_MOST_NAMES]
        own_name = next((use for use in uses if self._own and use.name == self._own.name), None)
        searched: set[Definition] = set()
        for use in uses:
            found = [(self._file, self._own)] if use is own_name and self._own else self._find(use)[:1]
            token: Record = {"word": use.name, "line": use.row, "char": use.column, "is_assignment": False}
            token |= {"type": "field" if use.qualifier else "identifier", "need_definition": use is not own_name}
            token["need_references"] = False
            for file, meant in found:
                if use is not own_name:
                    token["definition"] = {
                        **self._place(meant.path, meant.first_row, meant.last_row),
                        "code": _code(file, meant),
                    }
                if meant.name == use.name:
                    token["type"] = _TOKEN_TYPES[meant.kind]
                    if meant.path[0] != "/" and meant not in searched and len(searched) < _NAMES_WITH_REFERENCES:
                        searched.add(meant)
                        token |= {"need_references": True, "references": self._references(use, meant)}
            yield token

    def _find(self, use: Use) -> list[tuple[SourceFile, Definition]]:
        found = []
        for path, row in self._resolver.definitions(self._file, use, self._owner):
            file = self._symbols.file(path) if path in self._symbols.corpus.files else self._resolver.outside(path)
            meant = file.around(row) if file and not self._is_inside(path, row) else None
            # A module's place is the top of its file, whatever stands there.
            if file and meant and (row or meant.name == self._file.aliases.get(use.name, use.name)):
                found.append((file, meant))
        return found

    def _references(self, use: Use, meant: Definition) -> list[Record]:
        files = self._symbols.corpus.files
        places = (
            (path, row)
            for path, row in self._resolver.references(self._file, use, meant)
            if path in files and not self._is_inside(path, row)
            if not (path == meant.path and meant.first_row <= row <= meant.last_row)
        )
        # A line that is blank in the corpus is one of an inline test.
        snippets = (self._snippet(path, row) for path, row in places if lines_of(files[path])[row : row + 1] != [""])
        return list(itertools.islice(snippets, _REFERENCES))

    def _snippet(self, path: str, row: int) -> Record:
        lines = lines_of(self._symbols.corpus.files[path])
        rows = range(max(0, row - _LINES_AROUND), min(len(lines), row + _LINES_AROUND + 1))
        code = "\n".join(lines[each] for each in rows if not self._is_inside(path, each))
        return {**self._place(path, row, row), "code": tidied(code)}

    def _is_inside(self, path: str, row: int) -> bool:
        return path == self._file.path and row in self._rows

    def _place(self, path: str, first: int, last: int) -> Record:
        span = {"start": {"line": first, "character": 0}, "end": {"line": last + 1, "character": 0}}
        return {"file_path": path if path[0] == "/" else f"{self._symbols.corpus.repository}/{path}", "range": span}


def _code(file: SourceFile, definition: Definition) -> str:
    lines = file.code(definition).split("\n")
    return "\n".join([*lines[:_MOST_DEFINITION_LINES], "..."] if len(lines) > _MOST_DEFINITION_LINES else lines)
