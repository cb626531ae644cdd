"""Kernels that the user computed, in the place of a fitted bank."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from ..gram import Gram, Stored
from ..matrices import named_matrices, require_finite


@dataclass(frozen=True, eq=False)
class Precomputed:
    """`count` matrices against `width` training rows, of which the model leans on `rows`."""

    count: int
    width: int
    rows: Array

    def keeping(self, rows: Array) -> "Precomputed":
        return Precomputed(self.count, self.width, self.rows[rows])

    def grams(self, matrices: dict[str, Array]) -> list[Gram]:
        shapes = [K.shape for K in matrices.values()]
        if len(shapes) != self.count or set(shapes) != {(*shapes[0][:1], self.width)}:
            raise InvalidInput(
                f"Expected {self.count} kernels of shape (n, {self.width}), between the new rows "
                f"and the {self.width} training rows; got {len(shapes)} of shape {shapes[0]}."
            )
        for name, K in matrices.items():
            require_finite(name, K)
        return [Gram(name, Stored(K.T[self.rows])) for name, K in matrices.items()]


def precomputed_matrices(X: Any) -> dict[str, Array]:
    """Return the matrices of an (n, n_train, M) array, a list or dict of them, or a bare one."""
    return named_matrices(np.moveaxis(X, 2, 0) if isinstance(X, np.ndarray) and X.ndim == 3 else X)
