"""The user's own kernel function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, dense, numbers
from ncmk_solvers.errors import InvalidInput

from ..gram import Gram, Index, Sides, Stored, Table
from ..matrices import require_finite, training_grams
from .base import Kernel, Pair, Reads

_CHECKED = 1000
"""Training matrices up to this order are kept and checked; larger ones on as many rows."""


class _Calls(Table):
    cost = 1000.0

    def __init__(self, pair: Pair, function: Callable[[Any, Any], Any], name: str) -> None:
        self.left, self.right = _plain(pair.left), _plain(pair.right)
        self.shape, self.function, self.name = pair.shape, function, name

    def block(self, rows: Index, columns: Index) -> Array:
        return self._call(self.left[rows], self.right[columns])

    @cached_property
    def own(self) -> Sides:
        def diagonal(X: Any) -> Array:
            parts = (X[top : top + 32] for top in range(0, X.shape[0], 32))
            return np.concatenate([self._call(part, part).diagonal() for part in parts])

        return Sides(diagonal(self.left), diagonal(self.right))

    def _call(self, X: Any, Z: Any) -> Array:
        K = numbers(dense(self.function(X.copy(), Z.copy())), f"Kernel {self.name}")
        if K.shape != (X.shape[0], Z.shape[0]):
            raise InvalidInput(
                f"Kernel {self.name} returned shape {K.shape}; expected {X.shape[0], Z.shape[0]}. "
                "It gets two sets of rows, and must return the value of every pair."
            )
        require_finite(self.name, K)
        return K


def _plain(X: Any) -> Any:
    """Return numbers as a table of floats, and a single column of anything else as a vector."""
    if sparse.issparse(X):
        return X
    if X.ndim == 0 or not len(X):
        raise InvalidInput("X has no rows.")
    if X.dtype.kind in "biuf" or all(isinstance(cell, Real) for cell in X.flat):
        return np.asarray(X[:, None] if X.ndim == 1 else X, dtype=float)
    return X[:, 0] if X.shape[1:] == (1,) else X


@dataclass(frozen=True)
class Custom(Kernel):
    """function(X, Z), which returns the matrix between two sets of rows.

    The rows are not standardised. Numbers come as a table of floats, sparse if X is, and a single
    column of anything else as a vector. The function is called on blocks, from several threads.
    """

    reads: ClassVar[Reads] = "anything"
    function: Callable[[Any, Any], Any]

    def gram(self, pair: Pair) -> Gram:
        if not callable(self.function):
            raise InvalidInput(f"Custom needs a function f(X, Z); got {self.function!r:.60}.")
        name = getattr(self.function, "__name__", "")
        name = self.name or (name if name.isidentifier() else "custom")
        table: Table = _Calls(pair, self.function, name)
        if pair.left is pair.right:
            rows = np.sort(np.random.default_rng(0).permutation(pair.shape[0])[:_CHECKED])
            K = table.block(rows, rows).copy()
            training_grams({name: K})
            table = Stored(K) if K.shape == pair.shape else table
        return Gram(name, table)
