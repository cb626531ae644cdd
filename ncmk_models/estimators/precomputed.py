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
    """Named matrices against `width` training rows, of which the model leans on `rows`."""

    names: list[str]
    width: int
    rows: Array

    def keeping(self, rows: Array) -> "Precomputed":
        return Precomputed(self.names, self.width, self.rows[rows])

    def grams(self, matrices: dict[str, Array]) -> list[Gram]:
        shapes = [K.shape for K in matrices.values()]
        if len(shapes) != len(self.names) or set(shapes) != {(*shapes[0][:1], self.width)}:
            raise InvalidInput(
                f"Expected {len(self.names)} kernels of shape (n, {self.width}), between the "
                f"new rows and the {self.width} training rows; got {len(shapes)} of shape "
                f"{shapes[0]}."
            )
        # A list comes numbered K1, K2, …, and goes by position.
        numbered = [f"K{m + 1}" for m in range(len(shapes))]
        if set(matrices) == set(self.names):
            matrices = {name: matrices[name] for name in self.names}
        elif numbered not in (list(matrices), self.names):
            raise InvalidInput(f"Expected the kernels {self.names}; got {list(matrices)}.")
        for name, K in matrices.items():
            require_finite(name, K)
        return [Gram(name, Stored(K.T[self.rows])) for name, K in matrices.items()]


def precomputed_matrices(X: Any) -> dict[str, Array]:
    """Return the matrices of an (n, n_train, M) array, a list or dict of them, or a bare one."""
    return named_matrices(np.moveaxis(X, 2, 0) if isinstance(X, np.ndarray) and X.ndim == 3 else X)
