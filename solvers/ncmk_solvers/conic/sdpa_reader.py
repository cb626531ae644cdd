"""Reading SDPA sparse files."""

import gzip
import os
import re
import zlib
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, TextIO

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..errors import InvalidInput
from .problem import Cone, ConicProblem, Constraint
from .sdpa_layout import Layout

MAX_TEXT = 1 << 30
"""Characters in a file, after decompression."""
MAX_LINE = 1 << 25
"""Characters in a line."""
MAX_EXPANSION = 100
"""How many times its own size a compressed file may grow, past its first `MAX_LINE` characters."""
MAX_VARIABLES = 10**6
MAX_BLOCKS = 10**5
MAX_CELLS = 10**8
"""Cells in all blocks together; also variables times blocks."""

_CHUNK = 1 << 20
_PUNCTUATION = str.maketrans("{}(),", "     ")
_COMMENT = re.compile(r'(?<!\S)["*].*')
_LABEL = re.compile(r"=|(?<!\S)[^\d\s.+-]")


def read_sdpa(path: str | os.PathLike[str]) -> ConicProblem:
    """Read: minimise c'x with Σ x_i F_i − F_0 ⪰ 0. This is SDPLIB's sign.

    The variable is "x" and the constraints are "block 1", "block 2" and so on. A name that ends
    in ".gz" is decompressed.

    Raises
    ------
    InvalidInput
        With the line at fault, if the file is malformed or past one of this module's limits.
    """
    path = Path(path)
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            if path.is_file():
                _measure(file, path)
            lines = _Lines(file, path)
            c, layout = _header(lines)
            entries = _entries(lines, len(c), layout)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"{path} is not a whole gzip file ({error}). Fetch it again.") from None
    blocks = list(_blocks(len(c), layout, *entries))
    return ConicProblem({"x": len(c)}, {"x": c}, blocks, title=f"SDPA file {path.name!r}")


def _measure(file: TextIO, path: Path) -> None:
    """Refuse a text that is too long, without holding any of it."""
    size, total = path.stat().st_size, 0
    limit = min(MAX_TEXT, MAX_LINE + MAX_EXPANSION * size)
    while size <= limit and total <= limit and (chunk := file.read(_CHUNK)):
        total += len(chunk)
    if max(size, total) > limit:
        raise InvalidInput(
            f"{path} holds more than {limit:,} characters. The limits are {MAX_TEXT:,}, and "
            f"{MAX_EXPANSION}-fold compression. If it is genuine, decompress it or reduce it."
        )
    file.seek(0)


class _Lines:
    """The lines that hold data, without comments or punctuation, and their numbers so far."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self.path, self.numbers, self.last = path, array("q"), ""
        self.rest = self._read(file)

    def _read(self, file: TextIO) -> Iterator[str]:
        first = 1
        while chunk := file.read(_CHUNK):
            chunk += (tail := file.readline(MAX_LINE))
            if len(tail) == MAX_LINE:
                self.fail(f"it is over {MAX_LINE:,} characters long", first + chunk.count("\n"))
            chunk = chunk.translate(_PUNCTUATION)
            if "*" in chunk or '"' in chunk:
                chunk = _COMMENT.sub("", chunk)
            for number, line in enumerate(chunk.split("\n"), first):
                if line and not line.isspace():
                    self.numbers.append(number)
                    self.last = line
                    yield line
            first = number

    def fail(self, reason: str, number: int | None = None) -> NoReturn:
        raise InvalidInput(f"{self.path}, line {number or self.numbers[-1]}: {reason}.") from None

    def expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, but found {self.last.strip()[:60]!r}")

    def row(self, count: int, what: str, *, whole: bool = True) -> Array:
        """Return the next line's numbers. Words after them, as in "3 = mDIM", are a label."""
        if (line := next(self.rest, None)) is None:
            after = self.numbers[-1] if self.numbers else 0
            self.fail(f"the file ends before {what}", after + 1)
        try:
            values = np.array(_LABEL.split(line, 1)[0].split(maxsplit=count), dtype=float)
        except ValueError:
            self.expected(what)
        if len(values) != count or not np.isfinite(values).all() or (whole and (values % 1).any()):
            self.expected(what)
        return values

    def count(self, what: str, limit: int) -> int:
        (value,) = self.row(1, f"the number of {what}")
        if not 1 <= value <= limit:
            self.expected(f"from 1 to {limit:,} {what}")
        return int(value)


def _header(lines: _Lines) -> tuple[Array, Layout]:
    m = lines.count("variables", MAX_VARIABLES)
    count = lines.count("blocks", min(MAX_BLOCKS, MAX_CELLS // m))
    sizes = lines.row(count, f"{count} block sizes on one line")
    if not sizes.all():
        lines.expected("block sizes other than 0")
    layout = Layout(sizes.clip(-MAX_CELLS - 1, MAX_CELLS**0.5 + 1))
    if layout.starts[-1] > MAX_CELLS:
        lines.expected(f"blocks with at most {MAX_CELLS:,} cells in all")
    return lines.row(m, f"{m} finite costs on one line", whole=False), layout


def _entries(lines: _Lines, m: int, layout: Layout) -> tuple[Array, Array, Array]:
    """Return the matrix number, position and value of each entry of both triangles, by position."""
    header = len(lines.numbers)
    try:
        # The row of zeros fixes the width. loadtxt takes a line at a time, so the last is at fault.
        table = np.loadtxt(chain(["0 0 0 0 0"], lines.rest), comments=None, ndmin=2)
    except InvalidInput:
        raise
    except ValueError:
        lines.expected("five numbers: matrix, block, row, column and value")
    table, numbers = table[1:], np.array(lines.numbers[header:])

    def refuse(wrong: Any, reason: str) -> None:
        if wrong.any():
            lines.fail(reason, numbers[wrong].min())

    def index(column: int, what: str, least: int, most: Array | int, limit: object) -> Array:
        given = table[:, column]
        wrong = (given < least) | (given > most) | (given % 1 != 0)
        refuse(wrong, f"the {what} must be a whole number from {least} to {limit}")
        return given.astype(np.int64)

    refuse(~np.isfinite(table).all(axis=1), "every number must be finite")
    matrix = index(0, "matrix", 0, m, m)
    block = index(1, "block", 1, len(layout.sizes), len(layout.sizes))
    size = layout.sizes[block - 1]
    i = index(2, "row", 1, abs(size), "the block's size")
    j = index(3, "column", 1, abs(size), "the block's size")
    refuse((size < 0) & (i != j), "the block is diagonal, so row and column must be equal")

    # Each entry is joined by its mirror image. One that the file gives too must agree with it.
    source = np.append(np.arange(len(table)), np.flatnonzero(i != j))
    places = np.append(layout.places(block, i, j), layout.places(block, j, i)[i != j])
    keys = places * (m + 1) + matrix[source]
    order = np.argsort(keys, kind="stable")
    again = np.flatnonzero(np.diff(keys[order]) == 0) + 1
    one, other = source[order[again - 1]], source[order[again]]
    wrong = np.zeros(len(table), dtype=bool)
    wrong[np.maximum(one, other)[(i[one] == i[other]) | (table[one, 4] != table[other, 4])]] = True
    refuse(wrong, "this entry repeats an earlier one, or differs from its mirror image")
    order = np.delete(order, again)
    return matrix[source[order]], places[order], table[source[order], 4]


def _blocks(
    m: int, layout: Layout, matrix: Array, places: Array, values: Array
) -> Iterator[Constraint]:
    cuts = np.searchsorted(places, layout.starts)
    for b, size in enumerate(layout.sizes):
        part = slice(cuts[b], cuts[b + 1])
        k, cell, value = matrix[part], places[part] - layout.starts[b], values[part]
        offset = np.zeros(layout.starts[b + 1] - layout.starts[b])
        offset[cell[k == 0]] = -value[k == 0]
        F = sparse.csc_array((value[k > 0], (cell[k > 0], k[k > 0] - 1)), shape=(len(offset), m))
        cone = Cone.PSD if size > 0 else Cone.NONNEGATIVE
        yield Constraint(f"block {b + 1}", cone, {"x": F}, offset)
