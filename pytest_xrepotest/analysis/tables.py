"""Tables, and the formats that they are written in. In each of them, text stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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
    "±": r"$\pm$",
}


class Precise(float):
    """A p-value or a coefficient, of which one decimal would say nothing."""


class Amount(float):
    """Of tokens or money, with its thousands set apart."""


@dataclass(frozen=True)
class Score(Estimate):
    """An estimate as a paper prints it, with ± in place of its interval."""

    is_best: bool = False

    @property
    def reach(self) -> float | None:
        return max(abs(self.value - end) for end in self.interval) if self.interval else None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def precise(value: float | None) -> Precise | None:
    return None if value is None else Precise(value)


def heading(name: str) -> str:
    """`line_coverage` becomes `Line coverage`. Names such as `p` and `pass@1` are symbols, and stay."""
    return name if re.fullmatch(r"\w|pass@\d+", name) else name[:1].upper() + name[1:].replace("_", " ")


def shown(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return f"{cell.value:.1f}" + (" [{:.1f}, {:.1f}]".format(*cell.interval) if cell.interval else "")
    if isinstance(cell, Amount):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.2f}" if cell >= 0.1 else f"{cell:.2g}"
    if isinstance(cell, float):
        return f"{cell:.3g}" if isinstance(cell, Precise) else f"{cell:.1f}"
    return "n/a" if cell is None else " ".join(printable(str(cell)).split())


def formatted(tables: Sequence[Table], kind: str = "text") -> str:
    if kind == "csv":
        return _csv(tables)
    lines_of = {"text": _text_lines, "markdown": _markdown_lines, "latex": _latex_lines}[kind]
    return "\n\n".join("\n".join(lines_of(table if kind == "text" else _for_readers(table))) for table in tables) + "\n"


def listed(sentences: Sequence[str], kind: str = "text") -> str:
    return "".join(f"- {_markdown(each)}\n" if kind == "markdown" else f"{shown(each)}\n" for each in sentences)


def _for_readers(table: Table) -> Table:
    """With readable headers, and without the columns that hold nothing."""
    kept = [at for at in range(len(table.columns)) if not table.rows or any(row[at] is not None for row in table.rows)]
    rows = [[row[at] for at in kept] for row in table.rows]
    return replace(table, columns=[heading(table.columns[at]) for at in kept], rows=rows)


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
    """For the package booktabs. Where graphicx is loaded too, a table that is too wide is made to fit."""
    head, *body = (f"{' & '.join(map(_latex, row))} \\\\" for row in (table.columns, *table.rows))
    alignment = "".join("l" if is_text else "r" for is_text in _text_columns(table))
    caption = " ".join(filter(None, [f"{_latex(table.title).rstrip('.')}.", _latex(table.note)]))
    yield from (r"\begin{table*}", r"\centering\small\setlength{\tabcolsep}{4pt}", rf"\caption{{{caption}}}\smallskip")
    yield r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule")
    yield from (r"\end{tabular}}", r"\end{table*}")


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
    if isinstance(cell, Score):
        value = f"**{cell.value:.1f}**" if cell.is_best else f"{cell.value:.1f}"
        return value if cell.reach is None else f"{value} ±{cell.reach:.1f}"
    if not isinstance(cell, str):
        return shown(cell)
    escaped = re.sub(r"[\\`*\[\]<>|&~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", shown(cell))
    # Beyond Markdown's own marks, GitHub makes links of addresses, mentions and numbers after `#`.
    return re.sub(r"@|:(?=\S)|(?<=www)\.", "\\g<0>&#8203;", escaped)


def _latex(cell: Cell) -> str:
    if isinstance(cell, Score):
        value = rf"\textbf{{{cell.value:.1f}}}" if cell.is_best else f"{cell.value:.1f}"
        return value if cell.reach is None else rf"{value}{{\scriptsize\,$\pm${cell.reach:.1f}}}"
    return "".join(_LATEX.get(char, char) for char in shown(cell))


def _inert(text: str) -> str:
    return inert_cell(shown(text))


def _text_columns(table: Table) -> list[bool]:
    return [any(isinstance(row[at], str) for row in table.rows) for at in range(len(table.columns))]
