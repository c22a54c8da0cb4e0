"""A function's transitive dependencies within its repository."""

from pytest_xrepotest.prompts.context.definitions import Definition, SourceFile, Use
from pytest_xrepotest.prompts.context.symbols import Symbols
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.store.jsonl import Record

#: The nearest are kept. A prompt's budget mostly takes fewer.
_MOST_DEFINITIONS = 150


def slice_of(symbols: Symbols, focal: Focal) -> list[Record]:
    """Each definition comes after those that it needs. `rank` counts up with the distance from the function."""
    node = focal.function.node
    file = symbols.parse(focal.path, focal.source)
    own = next((each for each in file.definitions if each.start == node.start_byte), None)
    direct = _needs(symbols, file, file.uses(node), own.owner if own else "")
    needs: dict[Definition, list[Definition]] = {}
    nearest_first = [each for each in direct if each != own]
    for definition in nearest_first:
        if len(needs) == _MOST_DEFINITIONS:
            break
        holder = symbols.file(definition.path)
        owner = definition.name if definition.kind == "type" else definition.owner
        # A constructor needs its class, so the class only draws it in, and does not wait for it.
        needs[definition] = _needs(symbols, holder, holder.uses_in(definition), owner)
        more = [*needs[definition], *(symbols.constructors(definition) if definition.kind == "type" else ())]
        nearest_first += [each for each in dict.fromkeys(more) if each != own and each not in nearest_first]
    ranks = {definition: rank for rank, definition in enumerate(needs)}
    records = (_record(symbols, each, ranks[each]) for each in _dependencies_first(needs))
    # The constants of one group share their text.
    return list({(each["file_path"], each["code"]): each for each in records}.values())


def _needs(symbols: Symbols, file: SourceFile, uses: list[Use], owner: str) -> list[Definition]:
    named = [*([Use(owner, None, 0, 0)] if owner else []), *uses]
    return list(dict.fromkeys(each for use in named for each in symbols.resolve(use, file, owner)))


def _dependencies_first(needs: dict[Definition, list[Definition]]) -> list[Definition]:
    """Definitions that need each other come in the order in which they were met."""
    ordered: list[Definition] = []
    seen: set[Definition] = set()

    def visit(definition: Definition) -> None:
        if definition in needs and definition not in seen:
            seen.add(definition)
            for needed in needs[definition]:
                visit(needed)
            ordered.append(definition)

    for definition in needs:
        visit(definition)
    return ordered


def _record(symbols: Symbols, definition: Definition, rank: int) -> Record:
    return {
        "file_path": f"{symbols.corpus.repository}/{definition.path}",
        "name": definition.name,
        "owner": definition.owner,
        "start_line": definition.first_row + 1,
        "end_line": definition.last_row + 1,
        "code": symbols.file(definition.path).code(definition),
        "rank": rank,
    }
