"""Tables, and the formats that they are written in. In each of them, text stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from pytest_xrepotest.analysis.stats import Estimate
from pytest_xrepotest.records import inert_cell, printable

Cell = str | int | float | Estimate | None

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


class Precise(float):
    """A p-value or a coefficient, of which one decimal would say nothing."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def precise(value: float | None) -> Precise | None:
    return None if value is None else Precise(value)


def shown(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return f"{cell.value:.1f}" + (" [{:.1f}, {:.1f}]".format(*cell.interval) if cell.interval else "")
    if isinstance(cell, float):
        return f"{cell:.3g}" if isinstance(cell, Precise) else f"{cell:.1f}"
    return "n/a" if cell is None else " ".join(printable(str(cell)).split())


def formatted(tables: Sequence[Table], kind: str = "text") -> str:
    if kind == "csv":
        return _csv(tables)
    lines_of = {"text": _text_lines, "markdown": _markdown_lines, "latex": _latex_lines}[kind]
    return "\n\n".join("\n".join(lines_of(table)) for table in tables) + "\n"


def listed(sentences: Sequence[str], kind: str = "text") -> str:
    return "".join(f"- {_markdown(each)}\n" if kind == "markdown" else f"{shown(each)}\n" for each in sentences)


def _text_lines(table: Table) -> Iterator[str]:
    cells = [list(map(shown, row)) for row in (table.columns, *table.rows)]
    sides = ["left" if is_text else "right" for is_text in _text_columns(table)]
    yield shown(table.title)
    # The header goes in as a row, since tabulate would pad a real one.
    yield tabulate(cells, tablefmt="plain", colalign=sides, disable_numparse=True)
    if table.note:
        yield shown(table.note)


def _markdown_lines(table: Table) -> Iterator[str]:
    rule = ["---" if is_text else "--:" for is_text in _text_columns(table)]
    yield f"### {_markdown(table.title)}\n"
    for row in (map(_markdown, table.columns), rule, *(map(_markdown, row) for row in table.rows)):
        yield f"| {' | '.join(row)} |"
    if table.note:
        yield f"\n{_markdown(table.note)}"


def _latex_lines(table: Table) -> Iterator[str]:
    """For the package booktabs."""
    head, *body = (f"{' & '.join(map(_latex, row))} \\\\" for row in (table.columns, *table.rows))
    alignment = "".join("l" if is_text else "r" for is_text in _text_columns(table))
    yield from (r"\begin{table*}", r"\centering\small", rf"\caption{{{_latex(table.title)}. {_latex(table.note)}}}")
    yield from (rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule")
    yield from (r"\end{tabular}", r"\end{table*}")


def _csv(tables: Sequence[Table]) -> str:
    """One sheet, whose first column names each row's table and whose last holds its note. Numbers are not rounded."""
    records = [_csv_record(table, row) for table in tables for row in table.rows]
    columns = sorted(dict.fromkeys(key for each in records for key in each), key=lambda key: key == "note")
    writer = csv.DictWriter(text := io.StringIO(), columns)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _csv_record(table: Table, row: Sequence[Cell]) -> dict[str, object]:
    record: dict[str, object] = {"table": _inert(table.title), "note": _inert(table.note)}
    for column, cell in zip(map(_inert, table.columns), row, strict=True):
        if isinstance(cell, Estimate):
            record[column] = cell.value
            record.update(zip((f"{column}_low", f"{column}_high"), cell.interval or (), strict=False))
        else:
            record[column] = _inert(cell) if isinstance(cell, str) else cell
    return record


def _markdown(cell: Cell) -> str:
    if not isinstance(cell, str):
        return shown(cell)
    escaped = re.sub(r"[\\`*\[\]<>|&~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", shown(cell))
    # Beyond Markdown's own marks, GitHub makes links of addresses, mentions and numbers after `#`.
    return re.sub(r"@|:(?=\S)|(?<=www)\.", "\\g<0>&#8203;", escaped)


def _latex(cell: Cell) -> str:
    return "".join(_LATEX.get(char, char) for char in shown(cell))


def _inert(text: str) -> str:
    return inert_cell(shown(text))


def _text_columns(table: Table) -> list[bool]:
    return [any(isinstance(row[at], str) for row in table.rows) for at in range(len(table.columns))]
