"""Which source files use which. It goes by the names that a file uses, since many languages need no import for them."""

from collections.abc import Iterable, Iterator, Sequence

from pytest_xrepotest.prompts.context.corpus import Corpus
from pytest_xrepotest.prompts.context.symbols import Symbols
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.records import tokens_for
from pytest_xrepotest.store.jsonl import Record


class Imports:
    def __init__(self, languages: Iterable[Language], name: str, files: Files) -> None:
        """Tests and vendored code are left out."""
        corpora = (Corpus(each, each.outline, name, files, "") for each in languages if each.outline)
        self._symbols = {path: symbols for symbols in map(Symbols, corpora) for path in symbols.corpus.files}
        self.paths = sorted(self._symbols)

    def used_by(self, path: str) -> Iterator[str]:
        """The other files that define what it uses, perhaps more than once."""
        if (symbols := self._symbols.get(path)) is None:
            return
        file = symbols.file(path)
        for use in file.uses(file.root):
            around = file.around(use.row)
            owner = "" if around is None else around.name if around.kind == "type" else around.owner
            found = {each.path for each in symbols.resolve(use, file, owner)}
            if len(found) == 1 and path not in found:
                yield from found


def reading_for(edited: Sequence[str], imports: Imports, files: Files, most_steps: int) -> Record:
    """A task's keys on what must be read to solve it: the edited files, then what they use, the nearest first."""
    depths = dict.fromkeys(edited, 0)
    edges = []
    for step in range(most_steps):
        for path in [path for path, depth in depths.items() if depth == step]:
            for used in dict.fromkeys(imports.used_by(path)):
                edges.append((path, used))
                depths.setdefault(used, step + 1)
    return {
        "required_files": list(depths),
        "dependency_graph": {"nodes": list(depths), "edges": edges},
        "min_context_tokens": tokens_for(sum(len(files[path]) for path in depths)),
        "dependency_depth": max(depths.values(), default=0),
    }
