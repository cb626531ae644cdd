"""The one problem behind every model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import Unsupported
from .feasibility import restore
from .stack import MatrixStack, Stack
from .weights import NonnegativeWeights, Simplex, WeightSet


@dataclass(frozen=True, eq=False)
class Minimax:
    """min over σ in W, max over α, of c'α − ½ α'(Σ σ_t G_t + R)α.

    Subject to lower ≤ α ≤ upper and A α = a, with R = diag(ridge). Variable i stands for kernel
    row `rows[i]` with the sign `signs[i]`: G_t[i, j] = signs[i] signs[j] K_t[rows[i], rows[j]].
    """

    kernels: Stack
    weights: WeightSet
    c: Array
    lower: Array
    upper: Array
    A: Array
    a: Array
    ridge: Array
    signs: Array
    rows: Array

    def coefficients(self, alpha: Array) -> Array:
        """Return v, the coefficient of each kernel row, so that α'G_t α = v'K_t v."""
        return np.bincount(self.rows, self.signs * alpha, self.kernels.size)

    def lift(self, K_v: Array) -> Array:
        """Turn products K v into products G α, along the last axis."""
        return K_v.take(self.rows, axis=-1) * self.signs

    def hessian(self, sigma: Array) -> Array:
        """Return G(σ) + R, whole."""
        K = self.kernels.combine(sigma, self.rows)
        return K * np.outer(self.signs, self.signs) + np.diag(self.ridge)

    def feasible(self, alpha: Array) -> Array | None:
        """Return a feasible point near `alpha`, or None if the constraints admit none."""
        return restore(alpha, self.lower, self.upper, self.A, self.a)

    def with_fixed_weights(self, sigma: Array) -> "Minimax":
        """Return the ordinary SVM on the kernel Σ σ_t K_t."""
        K = self.kernels.combine(sigma, np.arange(self.kernels.size))
        return replace(self, kernels=MatrixStack(K[None], ["sum"]), weights=Simplex())

    @property
    def nonnegative_weights(self) -> NonnegativeWeights:
        """W, for the methods that need σ ≥ 0."""
        if not isinstance(self.weights, NonnegativeWeights):
            raise Unsupported(
                "Weights of any sign need the LMI. Use form='lmi' and a solver such as cvxopt."
            )
        return self.weights

    @cached_property
    def open_ended(self) -> Array:
        """Which variables neither a bound nor the ridge holds in, as under a hard margin."""
        return (self.ridge == 0) & np.isinf(self.upper - self.lower)
