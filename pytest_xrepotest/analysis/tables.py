"""Tables, and the formats that they are written in. In each of them, text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pytest_xrepotest.analysis.inference import Estimate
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


def as_text(tables: Sequence[Table]) -> str:
    def lines(table: Table) -> Iterator[str]:
        cells = [list(map(shown, row)) for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.ljust if is_text else str.rjust for is_text in _text_columns(table)]
        yield shown(table.title)
        yield from (
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
            for row in cells
        )
        yield from filter(None, [shown(table.note)])

    return _joined(tables, lines)


def as_markdown(tables: Sequence[Table]) -> str:
    def plain(cell: Cell) -> str:
        # Beyond Markdown's own marks, GitHub makes links of addresses, mentions and numbers after `#`.
        escaped = re.sub(r"[\\`*\[\]<>|&~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", shown(cell))
        return re.sub(r"@|:(?=\S)|(?<=www)\.", "\\g<0>&#8203;", escaped) if isinstance(cell, str) else shown(cell)

    def lines(table: Table) -> Iterator[str]:
        rule = ["---" if is_text else "--:" for is_text in _text_columns(table)]
        yield f"### {plain(table.title)}\n"
        yield from (
            f"| {' | '.join(row)} |"
            for row in (map(plain, table.columns), rule, *(map(plain, row) for row in table.rows))
        )
        yield from filter(str.strip, [f"\n{plain(table.note)}"])

    return _joined(tables, lines)


def as_latex(tables: Sequence[Table]) -> str:
    """For the package booktabs."""

    def plain(cell: Cell) -> str:
        return "".join(_LATEX.get(char, char) for char in shown(cell))

    def lines(table: Table) -> Iterator[str]:
        head, *body = (f"{' & '.join(map(plain, row))} \\\\" for row in (table.columns, *table.rows))
        alignment = "".join("l" if is_text else "r" for is_text in _text_columns(table))
        yield from (r"\begin{table*}", r"\centering\small", rf"\caption{{{plain(table.title)}. {plain(table.note)}}}")
        yield from (rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule")
        yield from (r"\end{tabular}", r"\end{table*}")

    return _joined(tables, lines)


def as_csv(tables: Sequence[Table]) -> str:
    """One sheet, whose first column names each row's table and whose last holds its note. Numbers are not rounded."""
    records = []
    for table in tables:
        for row in table.rows:
            record: dict[str, object] = {"table": _inert(table.title)}
            for column, cell in zip(map(_inert, table.columns), row, strict=True):
                bounds = (
                    zip((f"{column}_low", f"{column}_high"), cell.interval or (), strict=False)
                    if isinstance(cell, Estimate)
                    else ()
                )
                record |= {
                    column: cell.value
                    if isinstance(cell, Estimate)
                    else _inert(cell)
                    if isinstance(cell, str)
                    else cell,
                    **dict(bounds),
                }
            records.append({**record, "note": _inert(table.note)})
    text = io.StringIO()
    writer = csv.DictWriter(
        text, sorted(dict.fromkeys(key for each in records for key in each), key=lambda key: key == "note")
    )
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def _inert(text: str) -> str:
    return inert_cell(shown(text))


def _text_columns(table: Table) -> list[bool]:
    return [any(isinstance(row[at], str) for row in table.rows) for at in range(len(table.columns))]


def _joined(tables: Sequence[Table], lines: Callable[[Table], Iterator[str]]) -> str:
    return "\n\n".join("\n".join(lines(table)) for table in tables) + "\n"
