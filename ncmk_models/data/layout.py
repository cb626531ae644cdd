"""Where a delimited table starts, what separates its cells, and whether it has a header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ncmk_solvers.errors import InvalidInput

from .cells import is_missing, is_numeral
from .table import MAX_COLUMNS, Reading, name_key, note, require_size

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_SEPARATORS = "\t;|,"
"""The comma loses a tie, as it may be a decimal mark."""

Row = tuple[int, list[str]]
"""The number of a row's last line, and its cells."""


@dataclass(frozen=True)
class Layout:
    """`skip` lines come before the data, of which `sample` holds the first rows."""

    separator: str
    width: int
    header: list[str] | None
    skip: int
    sample: list[list[str]]


def lines(text: str) -> Iterator[str]:
    """Yield the lines, without splitting more of the text than is asked for."""
    return (found[0] for found in re.finditer(r".*\n|.+", text))


def rows(text: str, separator: str, skip: int) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    return (row for row in records(text, separator, skip) if any(row[1]))


def records(text: str, separator: str, skip: int) -> Iterator[Row]:
    source: Iterator[str] = islice(lines(text), skip, None)
    if separator == " ":
        source = (line.replace("\t", " ").strip() for line in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield skip + reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise not_a_table(error) from None


def not_a_table(cause: object) -> InvalidInput:
    return InvalidInput(f"The file is not a table ({cause}). Check its quotes.")


def find_layout(text: str, reading: Reading, expected: Collection[str]) -> Layout:
    """Work out the layout from the first rows. A row with `expected` names is a header."""
    separator = reading.separator or _separator(text, reading.skip)
    sample = _sample(text, separator, reading.skip)
    if not sample:
        raise InvalidInput("The file has no rows. Check the file, and --skip if you gave it.")
    width = _usual_width(sample)[0]
    require_size(width, MAX_COLUMNS, "columns")
    cells = [row for _, row in sample]
    while width > 1 and not any(any(row[width - 1 :]) for row in cells):
        width -= 1
    titles = _title_rows(cells, width)
    skip = sample[titles - 1][0] if titles else reading.skip
    if titles:
        note(f"Skipped {titles} title row(s) above the table, from {cells[0][0][:40]!r}.")
    (line, first), body = sample[titles], cells[titles + 1 :]
    require_width(sample[titles:], width)
    header = reading.header
    if header is None:
        header = _is_header(first, body, line, expected)
    if not header:
        return Layout(separator, width, None, skip, cells[titles:])
    return Layout(separator, width, first[:width], line, body)


def require_width(found: Iterable[Row], width: int) -> None:
    """Refuse a row with too few or too many cells. A separator at the end is let pass."""
    for line, row in found:
        if len(row) < width or any(row[width:]):
            raise InvalidInput(
                f"Line {line} has {len(row)} cell(s), and most lines have {width}. Correct or "
                "remove it, or give --separator, or --skip for lines above the table."
            )


def _sample(text: str, separator: str, skip: int) -> list[Row]:
    found, size = [], 0
    for row in islice(rows(text, separator, skip), _SAMPLE_ROWS):
        found.append(row)
        size += len(row[1])
        if size > _SAMPLE_CELLS and len(found) >= 20:
            break
    return found


def _usual_width(sample: list[Row]) -> tuple[int, float]:
    """Return the commonest number of cells, and the share of the rows that have it."""
    counts = Counter(len(row) for _, row in sample)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, counts[width] / max(1, len(sample))


def _separator(text: str, skip: int) -> str:
    shares: dict[str, float] = {}
    for separator in _SEPARATORS + " ":
        try:
            width, share = _usual_width(_sample(text, separator, skip))
        except InvalidInput:
            continue
        if width > 1 and (separator != " " or max(shares.values(), default=0) < 0.5):
            shares[separator] = share
    return max(shares, key=shares.__getitem__, default=",")


def _title_rows(cells: list[list[str]], width: int) -> int:
    """Count the leading rows that are comments, or mostly empty and start with words."""
    for count, row in enumerate(cells[:-1]):
        filled = [cell for cell in row if cell]
        worded = not is_numeral(filled[0]) and not is_missing(filled[0])
        if len(row) >= width and not any(row[width:]):
            # A padded title differs from a sparse data row in that a header follows.
            sparse = row[0] and len(filled) <= width // 2
            title = sparse and any(
                sum(bool(c) and not is_numeral(c) and not is_missing(c) for c in later) >= width
                for later in cells[count + 1 : count + 6]
            )
        else:
            title = row[0].startswith("#") or len(filled) <= max(1, width - 2)
        if not (worded and title):
            return count
    return len(cells) - 1


def _is_header(first: list[str], body: list[list[str]], line: int, names: Collection[str]) -> bool:
    known = {name_key(name) for name in names}
    if 2 * len(known & {name_key(cell) for cell in first}) > len(known):
        return True
    if not body:
        return not names and not any(map(is_numeral, first))
    if len(first) > 3 and first[:-1] == [str(i) for i in range(len(first) - 1)]:
        return True
    over_numbers, recurs = [], []
    for cell, *below in zip(first, *body, strict=False):
        below = [value for value in below if not is_missing(value)]
        if is_missing(cell) or not below:
            continue
        if 2 * sum(map(is_numeral, below)) > len(below):
            over_numbers.append(not is_numeral(cell))
        elif cell in below or (len(below) >= 20 and min(Counter(below).values()) > 1):
            recurs.append(cell in below)
    if not over_numbers and recurs:
        return not any(recurs)
    if 2 * sum(over_numbers) > len(over_numbers):
        return True
    if over_numbers and not any(over_numbers) and (any(recurs) or not recurs):
        return False
    raise InvalidInput(
        f"Line {line} could be a header or a row of data. Give --header or --no-header."
    )
