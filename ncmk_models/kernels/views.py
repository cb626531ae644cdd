"""Views: the columns of a table that a kernel reads, prepared the same way in fit and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .base import Kernel, Pair, Reads, as_samples


@dataclass(frozen=True, eq=False)
class View:
    """Some columns, read as one kind of sample.

    Numbers are standardised as (x − mean) / spread if those are set. Sparse rows are only
    divided, and the kernels take the mean off, so that the rows stay sparse.
    """

    reads: Reads
    columns: tuple[int, ...]
    mean: Array | None = None
    spread: Array | None = None

    def standardised(self, table: Any, weight: Array | None) -> "View":
        """Return this view with the mean and the spread of the training rows."""
        X = self.prepare(table)
        share = np.full(X.shape[0], 1 / X.shape[0]) if weight is None else weight / weight.sum()
        with np.errstate(over="ignore"):
            if sparse.issparse(X):
                mean = share @ X
                offsets = X.copy()
                offsets.sum_duplicates()
                offsets.data = (offsets.data - mean[offsets.indices]) ** 2
                variance = share @ offsets
                offsets.data[:] = 1.0
                full = np.bincount(offsets.indices, minlength=X.shape[1]) == X.shape[0]
                variance += np.where(full, 0.0, np.maximum(1 - share @ offsets, 0.0)) * mean**2
            else:
                mean = share @ X
                variance = share @ (X - mean) ** 2
        if not np.isfinite(variance).all():
            raise InvalidInput("Some features are too large to square. Rescale them.")
        spread = np.sqrt(variance)
        return View(
            self.reads, self.columns, mean, np.where(spread > 1e-13 * abs(mean), spread, 1.0)
        )

    def prepare(self, table: Any) -> Any:
        """Return this view's samples: rows of numbers, or a vector of strings or other objects."""
        whole = self.columns == tuple(range(table.shape[1]))
        by_position = getattr(table, "iloc", table)
        X = as_samples(table if whole else by_position[:, list(self.columns)], self.reads)
        if self.spread is None:
            return X
        if not sparse.issparse(X):
            return (X - self.mean) / self.spread
        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        return (X - ones @ sparse.csr_array(self._offset[None])) @ sparse.diags_array(
            1 / self.spread
        )

    @property
    def _offset(self) -> Array:
        """The mean of the columns that lie far from zero. They are dense anyway, and taking their
        mean off after the inner product would cancel most digits."""
        assert self.mean is not None and self.spread is not None
        return np.where(abs(self.mean) > 100 * self.spread, self.mean, 0.0)

    def pair(self, left: Any, right: Any) -> Pair:
        """Return two sets of prepared samples, of which either or both may be sparse."""
        if self.mean is None or not (sparse.issparse(left) or sparse.issparse(right)):
            return Pair(left, right)
        centre = (self.mean - self._offset) / self.spread
        left, right = (X if sparse.issparse(X) else X + centre for X in (left, right))
        return Pair(left, right, centre)


def as_table(X: Any, kernels: Sequence[Kernel]) -> Any:
    """Return a data frame or a 2-D array. A plain list of strings or nodes is one column."""
    if sparse.issparse(X):
        return X.tocsr()
    if getattr(X, "ndim", 0) == 2:
        return X if hasattr(X, "iloc") else np.asarray(X)
    if all(kernel.reads in ("text", "nodes") for kernel in kernels) and not any(
        isinstance(item, list) for item in X
    ):
        return as_samples(X, "nodes")[:, None]
    table = np.asarray(X, dtype=object)
    if table.ndim == 1 and all(kernel.reads == "anything" for kernel in kernels):
        return table[:, None]
    if table.ndim != 2:
        raise InvalidInput(f"X has shape {table.shape}. Give a table with one row for each sample.")
    return table


def choose_views(kernels: Sequence[Kernel], width: int, names: Sequence[Any] | None) -> list[View]:
    """Return each kernel's view; kernels that read the same columns the same way share one.

    A kernel on numbers that names no columns gets all those that no text or graph kernel reads.
    """
    named = [_positions(kernel, width, names) for kernel in kernels]
    single = [kernel.reads in ("text", "nodes") for kernel in kernels]
    taken = {columns[0] for columns, one in zip(named, single, strict=True) if columns and one}
    rest = tuple(j for j in range(width) if j not in taken)
    shared: dict[Any, View] = {}
    views = []
    for kernel, columns, one in zip(kernels, named, single, strict=True):
        if columns is None:
            columns = tuple(range(width)) if one else rest
        if len(columns) != 1 if one else not columns:
            raise InvalidInput(
                f"{type(kernel).__name__} needs {'one column' if one else 'some columns'}, and "
                f"would get {len(columns)} of {width}. Name them with columns=."
            )
        views.append(shared.setdefault((kernel.reads, columns), View(kernel.reads, columns)))
    return views


def _positions(kernel: Kernel, width: int, names: Sequence[Any] | None) -> tuple[int, ...] | None:
    wanted = kernel.columns
    if wanted is None or isinstance(wanted, slice):
        return wanted and tuple(range(width)[wanted])
    wanted = np.atleast_1d(np.asarray(wanted, dtype=object)).tolist()
    if wanted and all(isinstance(flag, bool | np.bool_) for flag in wanted):
        if len(wanted) != width:
            raise InvalidInput(f"A mask of columns needs {width} entries, not {len(wanted)}.")
        return tuple(np.flatnonzero(wanted).tolist())
    known = {name: j for j, name in enumerate(() if names is None else names)}
    found = []
    for column in wanted:
        if isinstance(column, Integral) and -width <= int(column) < width:
            found.append(int(column) % width)
        elif column in known:
            found.append(known[column])
        else:
            have = (
                f"the columns are {list(known)[:20]}" if known else f"X has {width} unnamed columns"
            )
            raise InvalidInput(f"{type(kernel).__name__} asks for column {column!r}, but {have}.")
    return tuple(found)
