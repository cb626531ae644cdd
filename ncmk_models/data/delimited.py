"""CSV, TSV and tables separated by spaces, through pandas."""

import io
from collections import Counter
from collections.abc import Collection
from itertools import chain

import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .cells import BLANKS, decimal_mark, has_thousands_point, is_missing, is_numeral
from .layout import Layout, find_layout, lines, not_a_table, records, require_width, rows
from .table import MAX_CELLS, Reading, Table, note, require_size


def read_delimited(text: str, reading: Reading, expected: Collection[str]) -> Table:
    text = text.rstrip("\n") + "\n"
    layout = find_layout(text, reading, expected)
    if not layout.sample:
        raise InvalidInput("The file has a header but no rows. If that is data, give --no-header.")
    require_size(layout.width * text.count("\n"), MAX_CELLS, "cells")
    names = _names(layout)
    decimal = reading.decimal or _decimal(text, layout)
    worded = [
        name
        for name, cell in zip(names, layout.sample[0], strict=False)
        if not is_numeral(cell) and not is_missing(cell)
    ]

    def cells(as_text: Collection[str]) -> pd.DataFrame:
        start = sum(len(line) for _, line in zip(range(layout.skip), lines(text), strict=False))
        try:
            # Spare columns take separators at the end of a line.
            spare = max(layout.width, *map(len, layout.sample)) + 1
            columns = [*names, *range(spare - layout.width)]
            frame = pd.read_csv(
                io.BytesIO(text[start:].encode()),
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=columns,
                index_col=False,
                dtype=dict.fromkeys([*worded, *as_text], object),
                decimal=decimal or ".",
                na_values=[*BLANKS, *reading.missing],
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            require_width(rows(text, layout.separator, layout.skip), layout.width)
            raise not_a_table(error) from None
        frame.index = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(frame), name="line")
        # pandas pads short rows, so count the cells when a row's last one seems to be missing.
        last, beyond = frame[names[-1]], frame.iloc[:, layout.width :]
        if last.isna().any() or beyond.notna().any(axis=None):
            frame = _filled_rows(frame, text, layout)
        return frame[names]

    return Table(names, layout.header is not None, cells, decimal)


def _decimal(text: str, layout: Layout) -> str | None:
    """Return the decimal mark. Where semicolons part the cells, 1.234 is as likely 1234."""
    decimal = decimal_mark(chain.from_iterable(layout.sample))
    if decimal or layout.separator != ";":
        return decimal
    marked = {cell for _, row in rows(text, ";", layout.skip) for cell in row if not cell.isdigit()}
    if decimal := decimal_mark(marked):
        return decimal
    if unclear := set(filter(has_thousands_point, marked)):
        line, cell = next(
            (i, c) for i, row in rows(text, ";", layout.skip) for c in row if c in unclear
        )
        raise InvalidInput(
            f"In line {line}, the point in {cell!r} could mark decimals or thousands. "
            "Give --decimal . or --decimal , to say which mark the file's decimals take."
        )
    return None


def _filled_rows(frame: pd.DataFrame, text: str, layout: Layout) -> pd.DataFrame:
    """Return the rows that are not empty, once each is known to have the right number of cells."""
    filled = []
    for line, row in records(text, layout.separator, layout.skip):
        filled.append(any(row))
        if filled[-1]:
            require_width([(line, row)], layout.width)
    if len(filled) != len(frame):
        raise not_a_table("its rows cannot be told apart")
    if empty := filled.count(False):
        note(f"Skipped {empty} empty row(s).")
    return frame[filled]


def _names(layout: Layout) -> list[str]:
    header = layout.header or [""] * layout.width
    names = [" ".join(name.split()) or str(place) for place, name in enumerate(header, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InvalidInput(
            f"The header has {count} columns named {name[:40]!r}. Rename them, or give "
            "--no-header if that line is data."
        )
    if layout.header is None:
        note(f"There is no header, so the columns are numbered 1 to {layout.width}.")
    return names
