"""What a cell means: a number, text, or a missing value."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .table import Reading, note

BLANKS = ("", "?")
_NO_NUMBER = {*BLANKS, "na", "n/a", "#n/a", "nan", "null"}
_NUMERAL = re.compile(r"[-+−(]?[$€£]? ?-?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)? ?[%$€£)-]?|[-+]?inf", re.I)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    """Tell whether a cell stands for no value in a column of numbers."""
    return cell.lower() in _NO_NUMBER


def is_numeral(cell: str) -> bool:
    """Tell whether a cell looks meant as a number, even one such as 5% that we do not read."""
    return _NUMERAL.fullmatch(cell) is not None


def number(cell: str, decimal: str | None) -> float:
    """Return the value of a cell, or NaN if it has none."""
    cell = cell.replace("−", "-").replace("．", ".")
    if decimal is None and "," not in cell:
        decimal = "."
    if decimal and _GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal}]", "", cell)
    if "_" in cell or (decimal == "," and "." in cell):
        return np.nan
    try:
        return float(cell.replace(",", ".") if decimal == "," else cell)
    except ValueError:
        return np.nan


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark under which more of the cells are numbers, or None if they do not tell."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    point, comma = (sum(np.isfinite(number(cell, mark)) for cell in marked) for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def has_thousands_point(cell: str) -> bool:
    """Tell whether a cell such as 1.234 could be a whole number with its digits grouped."""
    return "." in cell and _GROUPED[","].fullmatch(cell) is not None


@dataclass(frozen=True)
class Cells:
    """Turns the columns of one file into numbers or text."""

    decimal: str | None
    reading: Reading

    def text(self, column: pd.Series) -> pd.Series:
        """Return a categorical column without padding, in which blanks are missing."""
        codes, values = pd.factorize(column)
        blanks = {*BLANKS, *self.reading.missing}
        stripped = [" ".join(str(value).split()) for value in values]
        merged, kept = pd.factorize(
            np.array([None if v in blanks else v for v in stripped], object)
        )
        found = pd.Categorical.from_codes(np.append(merged, -1)[codes], kept)
        return pd.Series(found, column.index, name=column.name)

    def numeral_share(self, column: pd.Series) -> float:
        """Return the share of the filled cells that look like numbers."""
        if column.dtype.kind in "iuf":
            return 1.0
        counts = self.text(column).value_counts()
        counts = counts[[not is_missing(cell) for cell in counts.index]]
        numerals = counts[[is_numeral(cell) for cell in counts.index]]
        return numerals.sum() / counts.sum() if len(counts) else 1.0

    def numbers(self, column: pd.Series, remedy: str = "") -> Array:
        """Return the values, with NaN for the missing ones, or name the first bad cell."""
        if column.dtype.kind in "iuf":
            values = column.to_numpy(float)
            bad = np.isinf(values)
        else:
            column = self.text(column)
            cells, codes = column.cat.categories, column.cat.codes.to_numpy()
            values = np.array([*(number(cell, self.decimal) for cell in cells), np.nan])[codes]
            bad = (
                ~np.isfinite(values) & np.array([*(not is_missing(c) for c in cells), False])[codes]
            )
            grouped = next(filter(_GROUPED[self.decimal or "."].fullmatch, cells), "")
            if grouped and not bad.any():
                note(
                    f"Column {column.name!r}: read {grouped!r} as {number(grouped, self.decimal)}."
                )
        if bad.any():
            cell = str(column.iloc[bad.argmax()])
            where = f"{column.index.name} {column.index[bad.argmax()]}, column {column.name!r}"
            if any(np.isfinite(number(cell, mark)) for mark in ".,"):
                raise InvalidInput(
                    f"In {where}, the decimal mark of {cell[:40]!r} is unclear. "
                    "Give --decimal . or --decimal , and use that mark throughout."
                )
            raise InvalidInput(
                f"In {where}, {cell[:40]!r} is not a plain, finite number. "
                f"Correct it, or declare it with --missing{remedy}."
            )
        return values

    def key(self, cell: str) -> str:
        """Return what two spellings of one category have in common."""
        cell = unicodedata.normalize("NFKC", cell)
        return cell if self.reading.keep_case else cell.casefold()
