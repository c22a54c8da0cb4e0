"""Tables that users keep in spreadsheets: repositories' domains, and models' scores on other benchmarks."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.text import read_text

_KEY_COLUMNS = ("model", "repository")
_NO_SCORE = re.compile(r"#?n[/.]?a\.?|nan|none|null|tb[ad]|unknown|missing|not \w+|\W*", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"[-+\u2212]?[\d.,'\s]+(e[-+]?\d+)?\s*%?", re.IGNORECASE)


class Scores:
    """A column in which most entries are text holds remarks, and is left out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._columns: dict[str, dict[str, str]] = {}
        self.remarks: list[str] = []
        columns = read_columns(path, "list of scores")
        self._names = list(next(iter(columns.values()), ()))
        for title, cells in columns.items():
            given = {model: text for model, text in cells.items() if not _NO_SCORE.fullmatch(text)}
            if 2 * sum(bool(_LIKE_A_NUMBER.fullmatch(text)) for text in given.values()) > len(given):
                self._columns[title] = given
            elif given:
                self.remarks.append(title)
        if not self._columns:
            raise UsageError(f"{path}: no column holds scores; write each as a plain number, such as 12.5")
        # Where a comma marks decimals, a point may mark thousands.
        has_commas = any("," in text for cells in self._columns.values() for text in cells.values())
        self._thousands_mark = "[.,]" if has_commas else ","

    def of(self, models: Mapping[str, str]) -> dict[str, dict[str, float]]:
        """By column, then by the keys of `models`, whose values are the names of the models' folders."""
        rows = {key: self._row_of(model, models.values()) for key, model in models.items()}
        return {
            title: {key: self._number(cells[row], row, title) for key, row in rows.items() if row in cells}
            for title, cells in self._columns.items()
        }

    def _row_of(self, model: str, models: Collection[str]) -> str:
        """A row that spells one model exactly is never taken for another."""
        taken = set(map(_as_folder, models))
        found = [name for name in self._names if _as_folder(name) == _as_folder(model)] or [
            name for name in self._names if _loosely(name) == _loosely(model) and _as_folder(name) not in taken
        ]
        if len(found) > 1:
            raise UsageError(f"{self._path}: both {found[0]!r} and {found[1]!r} can mean {model}; keep one of them")
        return "".join(found)

    def _number(self, text: str, row: str, column: str) -> float:
        bare = text.removesuffix("%").strip().replace("\u2212", "-")
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}{self._thousands_mark}\d{{3}}", bare):
            raise UsageError(
                f"{self._path}: the score {text!r} in the column {column} could hold thousands or decimals, in the "
                f"row of {row}; write it as 1234 or as 1.2340"
            )
        try:
            number = float(bare.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise UsageError(
                f"{self._path}: the score {text!r} in the column {column} is no number, in the row of {row}; "
                "write it as 12.5, or leave it empty"
            )
        return number


def read_columns(path: Path, what: str) -> dict[str, dict[str, str]]:
    """A CSV file with a header: each column, by the names in that of models or repositories, or else the first."""
    lines = [line for line in read_text(path, what).splitlines(keepends=True) if line.strip(" \t\n,;\x1a")]
    mark = max(",;\t", key=lambda each: sum(each in line for line in lines))
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=mark, skipinitialspace=True)]
    except csv.Error as error:
        raise UsageError(f"{path}: not valid CSV: {error}") from error
    # A title, a spreadsheet's `sep=` line or a row that groups the columns can stand above the header.
    rows = [row for row in rows if len(list(filter(None, row))) > 1] or [[]]
    start = next((at for at, row in enumerate(rows) if any(cell.lower() in _KEY_COLUMNS for cell in row)), 0)
    header, *body = rows[start:]
    titles = [name.lower() for name in header]
    key = next((titles.index(name) for name in (*_KEY_COLUMNS, *filter(None, titles)) if name in titles), 0)
    names = ["".join(row[key : key + 1]) for row in body]
    if repeated := [title for title, count in Counter(filter(None, header)).items() if count > 1]:
        raise UsageError(f"{path}: the {what} has more than one column named {repeated[0]!r}")
    if "" in names:
        nameless = mark.join(body[names.index("")])
        raise UsageError(f"{path}: the row {nameless!r} has no name; if it belongs to the header, make that one row")
    if not body or len(set(names)) < len(body) or any(any(row[len(header) :]) for row in body):
        raise UsageError(
            f"{path}: the {what} needs a header of two or more columns, and one row for each name that fits it"
        )
    return {
        title: {name: "".join(row[at : at + 1]) for name, row in zip(names, body, strict=True)}
        for at, title in enumerate(header)
        if title and at != key
    }


def _as_folder(model: str) -> str:
    return re.sub(r"[/:\\]", "_", model.lower())


def _loosely(model: str) -> str:
    """Without separators, except between digits: `GPT 4o` is `gpt-4o`, but `opt-1.3b` is not `opt-13b`."""
    marked = re.sub(r"[\s._\-\u2010-\u2015]+", "_", _as_folder(model))
    return re.sub(r"(?<!\d)_|_(?!\d)", "", marked)
