"""CSV, TSV and tables separated by spaces, through pandas."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from itertools import chain

import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .cells import BLANKS, decimal_mark, is_missing, is_numeral
from .layout import Layout, find_layout, lines, require_width, rows
from .table import MAX_CELLS, Reading, Table, note, require_size


def read_delimited(text: str, reading: Reading, expected: Collection[str]) -> Table:
    layout = find_layout(text, reading, expected)
    if not layout.sample:
        raise InvalidInput("The file has a header but no rows. If that is data, give --no-header.")
    require_size(layout.width * text.count("\n"), MAX_CELLS, "cells")
    names = _names(layout)
    decimal = reading.decimal or decimal_mark(chain.from_iterable(layout.sample))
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
                dtype=dict.fromkeys([*worded, *as_text], "category"),
                decimal=decimal or ".",
                na_values=[*BLANKS, *reading.missing],
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            require_width(rows(text, layout.separator, layout.skip), layout.width)
            raise csv.Error(error) from None
        frame.index = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(frame), name="line")
        # pandas pads short rows, so count the cells when a row's last one seems to be missing.
        if frame[names[-1]].isna().any() or frame.iloc[:, layout.width :].notna().any(axis=None):
            found = _checked_lines(text, layout)
            if len(found) < len(frame):
                frame = frame[frame.notna().any(axis=1) | frame.index.isin(found)]
        return frame[names]

    return Table(names, layout.header is not None, cells, decimal)


def _checked_lines(text: str, layout: Layout) -> list[int]:
    """Return the lines that hold a row, once each is known to have the right number of cells."""
    found = []
    for row in rows(text, layout.separator, layout.skip):
        require_width([row], layout.width)
        found.append(row[0])
    return found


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
