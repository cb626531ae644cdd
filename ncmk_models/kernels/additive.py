"""Kernels on distances that add one term for each feature: L1 and χ²."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, Matrix, dense
from ncmk_solvers.errors import InvalidInput

from ..gram import EXP, Gram, Index, Sides, Table
from .base import Kernel, Pair, Reads
from .numeric import resolved_gamma


class Distances(Table):
    """The table of Σ |x_k − z_k|, or with `chi` of Σ (x_k − z_k)² / (x_k + z_k).

    Neither needs the pair's centre: L1 ignores a shift, and counts are never centred.
    """

    def __init__(self, pair: Pair, chi: bool) -> None:
        self.left, self.right, self.shape, self.chi = pair.left, pair.right, pair.shape, chi
        sides, width = (pair.left, pair.right), pair.left.shape[1]
        self.cost, self.sparse = 0.3 + (0.17 if chi else 0.08) * width, False
        if any(map(sparse.issparse, sides)):
            left, right = (np.ravel((X != 0).sum(axis=0)) / max(1, X.shape[0]) for X in sides)
            cost = 2 + 2 * float(left @ right) + 0.3 * float(right.sum())
            if cost < self.cost:
                self.cost, self.sparse = cost, True
                self.left, self.right = (sparse.csr_array(X, copy=True) for X in sides)
                self.left.sum_duplicates()
                self.right.sum_duplicates()

    def block(self, rows: Index, columns: Index) -> Array:
        X, Z = self.left[rows], self.right[columns]
        if self.sparse:
            return self._from_shared_features(X, Z)
        X, Z = np.ascontiguousarray(dense(X)), np.ascontiguousarray(dense(Z))
        if not self.small:
            from .additive_loops import dense_distances

            return dense_distances(X, Z, self.chi)
        if self.chi:
            return np.array([self._term(x, Z).sum(axis=1) for x in X]).reshape(len(X), len(Z))
        from scipy.spatial.distance import cdist

        return cdist(X, Z, "cityblock")

    @property
    def own(self) -> Sides:
        return self.constant(0.0)

    def _term(self, a: Array, b: Array) -> Array:
        return (a - b) * ((a - b) / (a + b + 1e-300)) if self.chi else abs(a - b)

    def _from_shared_features(self, X: Matrix, Z: Matrix) -> Array:
        """Start from ‖x‖₁ + ‖z‖₁, and correct it on the features that both rows hold."""
        out = abs(X).sum(axis=1)[:, None] + abs(Z).sum(axis=1)
        order = np.argsort(Z.indices)
        owners, values = np.repeat(np.arange(Z.shape[0]), np.diff(Z.indptr))[order], Z.data[order]
        starts, stops = (Z.indices[order].searchsorted(X.indices, s) for s in ("left", "right"))
        if self.small:
            for row, held in zip(out, map(slice, X.indptr[:-1], X.indptr[1:]), strict=True):
                counts = stops[held] - starts[held]
                at = np.repeat(stops[held] - counts.cumsum(), counts) + np.arange(counts.sum())
                a, b = np.repeat(X.data[held], counts), values[at]
                row += np.bincount(owners[at], self._term(a, b) - abs(a) - abs(b), len(row))
        else:
            from .additive_loops import correct_shared

            correct_shared(X.indptr, X.data, starts, stops, owners, values, self.chi, out)
        return np.maximum(out, 0.0, out=out)


@dataclass(frozen=True)
class Laplacian(Kernel):
    """exp(−gamma ‖x − z‖₁). A `gamma` of "auto" is 1 over the number of features."""

    gamma: float | str = "auto"

    def gram(self, pair: Pair) -> Gram:
        gamma = resolved_gamma(self.gamma, pair)
        name = "laplace" if self.gamma == "auto" else f"laplace({gamma:.3g})"
        return Gram(name, pair.table(Distances, False), -gamma, EXP)


@dataclass(frozen=True)
class ChiSquared(Kernel):
    """exp(−gamma Σ (x_k − z_k)² / (x_k + z_k)), on counts or histograms, never standardised.

    A `gamma` of "auto" is 1 over the number of features. Rows that sum to 1 suit a `gamma` near 1.
    """

    reads: ClassVar[Reads] = "counts"
    gamma: float | str = "auto"

    def gram(self, pair: Pair) -> Gram:
        for X in (pair.left, pair.right):
            if X.shape[0] and X.min() < 0:
                raise InvalidInput(
                    f"ChiSquared needs values of 0 or more, and got {X.min():g}. Bind it to the "
                    "counts with columns=, or use Laplacian."
                )
        gamma = resolved_gamma(self.gamma, pair)
        name = "chi2" if self.gamma == "auto" else f"chi2({gamma:.3g})"
        return Gram(name, pair.table(Distances, True), -gamma, EXP)
