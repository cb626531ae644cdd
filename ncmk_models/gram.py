"""One base kernel between two sets of samples, evaluated block by block.

Every base kernel is one formula over a table P, such as inner products or distances:

    K[i, j] = s_i s_j link(slope P[i, j] + u_i + u_j),    link = a power, or exp.

Kernels on the same table share its cost, and one loop evaluates them all.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.minimax.stack import SMALL_ROWS
from ncmk_solvers.threads import spread

EXP = 0
"""The `power` that stands for the exponential link."""

Index = Array | slice


class Sides(NamedTuple):
    """One number for each left sample and for each right sample."""

    left: Array
    right: Array

    def at(self, rows: Array, columns: Array) -> "Sides":
        return Sides(self.left[rows], self.right[columns])


class Table(ABC):
    """Pairwise values P between left and right samples."""

    shape: tuple[int, int]
    cost: float = 0.0
    """Roughly the nanoseconds that one entry takes."""

    @abstractmethod
    def block(self, rows: Index, columns: Index) -> Array:
        """Return P[rows, columns] in float64. The caller must not write to it."""

    @property
    @abstractmethod
    def own(self) -> Sides:
        """The value of each sample with itself."""

    @property
    def small(self) -> bool:
        """Whether numpy alone is fast enough, so that nothing need wait for the compiler."""
        return min(self.shape) <= SMALL_ROWS and math.prod(self.shape) <= 10 * SMALL_ROWS**2

    def stored(self) -> "Stored":
        """Return this table, held whole."""
        return Stored(Gram("", self).block(), self.own)

    def between(self, rows: Array, columns: Array) -> "Table":
        """Return the table on some of the samples."""
        return _Part(self, rows, columns)

    def constant(self, value: float) -> Sides:
        return Sides(np.full(self.shape[0], value), np.full(self.shape[1], value))


class Stored(Table):
    """A table that is held whole. A square one supplies its own diagonal."""

    def __init__(self, matrix: Array, own: Sides | None = None) -> None:
        self.matrix = np.ascontiguousarray(matrix, dtype=float)
        self.shape = (matrix.shape[0], matrix.shape[1])
        self._own = own

    def block(self, rows: Index, columns: Index) -> Array:
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.matrix[rows, columns]
        return self.matrix[np.ix_(rows, columns)]

    @property
    def own(self) -> Sides:
        return self._own or Sides(self.matrix.diagonal(), self.matrix.diagonal())

    def between(self, rows: Array, columns: Array) -> "Stored":
        return Stored(
            self.matrix.take(rows, axis=0).take(columns, axis=1), self.own.at(rows, columns)
        )


class _Part(Table):
    def __init__(self, whole: Table, rows: Array, columns: Array) -> None:
        self.whole, self.rows, self.columns = whole, rows, columns
        self.shape, self.cost = (len(rows), len(columns)), whole.cost

    def block(self, rows: Index, columns: Index) -> Array:
        return self.whole.block(self.rows[rows], self.columns[columns])

    @property
    def own(self) -> Sides:
        return self.whole.own.at(self.rows, self.columns)


@dataclass(frozen=True, eq=False)
class Gram:
    """A base kernel in the form above: `shift` is u and `scale` is s."""

    name: str
    table: Table
    slope: float = 1.0
    power: int = 1
    shift: Sides | None = None
    scale: Sides | None = None

    @property
    def plain(self) -> bool:
        """Whether the kernel is its table as it stands."""
        return self.slope == self.power == 1 and self.shift is None and self.scale is None

    def from_table(self, P: Array, rows: Index, columns: Index, out: Array) -> None:
        """Write K[rows, columns] to `out`, given that block of the table."""
        np.multiply(P, self.slope, out=out)
        if self.shift is not None:
            out += self.shift.left[rows, None]
            out += self.shift.right[columns]
        self._link(out)
        if self.scale is not None:
            out *= self.scale.left[rows, None]
            out *= self.scale.right[columns]

    def block(self, rows: Index = slice(None), columns: Index = slice(None)) -> Array:
        """Return K[rows, columns]."""
        left = np.arange(self.table.shape[0])[rows]
        out = np.empty((len(left), len(np.arange(self.table.shape[1])[columns])))

        def fill(top: int) -> None:
            some = left[top : top + 256]
            self.from_table(self.table.block(some, columns), some, columns, out[top : top + 256])

        spread(fill, range(0, len(left), 256))
        return out

    def diagonal(self) -> Sides:
        """Return each sample's kernel value with itself."""
        values = [self.slope * P for P in self.table.own]
        for side, value in enumerate(values):
            if self.shift is not None:
                value += 2 * self.shift[side]
            self._link(value)
            if self.scale is not None:
                value *= self.scale[side] ** 2
        return Sides(*values)

    def scaled(self, by: Sides) -> "Gram":
        """Return the kernel times by.left[i] · by.right[j]."""
        if self.scale is not None:
            by = Sides(by.left * self.scale.left, by.right * self.scale.right)
        return replace(self, scale=by)

    def _link(self, values: Array) -> None:
        with np.errstate(over="ignore"):
            if self.power == EXP:
                np.exp(values, out=values)
            elif self.power > 1:
                base = values if self.power == 2 else values.copy()
                for _ in range(self.power - 1):
                    values *= base
