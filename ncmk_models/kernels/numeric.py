"""Kernels on rows of numbers."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, dense
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import require_count, require_positive

from ..gram import EXP, Gram, Index, Sides, Table
from .base import Kernel, Pair
from .normalize import Scaling


class InnerProducts(Table):
    """The table of x'z. Sparse rows stay sparse, except a tile at a time where that is faster."""

    def __init__(self, pair: Pair) -> None:
        self.left, self.right, self.shape = pair.left, pair.right, pair.shape
        self.cost = 0.04 * self.left.shape[1]
        self.sparse = sparse.issparse(self.left) and sparse.issparse(self.right)
        if self.sparse:
            shared = self.left.nnz * self.right.nnz / np.prod([*self.shape, self.left.shape[1]])
            self.sparse, self.cost = 7 + 5 * shared < self.cost, min(7 + 5 * shared, self.cost)
        # (x − m)'(z − m) = x'z − (m'x − m'm/2) − (m'z − m'm/2)
        m = pair.centre
        self.offset = (
            None if m is None else Sides(*(X @ m - m @ m / 2 for X in (self.left, self.right)))
        )

    def block(self, rows: Index, columns: Index) -> Array:
        X, Z = self.left[rows], self.right[columns]
        if self.sparse:
            P = (X @ Z.T).toarray(order="C")
        elif self.left.shape[1] > 2000 and sparse.issparse(X) != sparse.issparse(Z):
            P = X @ Z.T
        else:
            P = dense(X) @ dense(Z).T
        if self.offset is not None:
            P -= self.offset.left[rows, None]
            P -= self.offset.right[columns]
        return P

    @cached_property
    def own(self) -> Sides:
        own = [
            X.multiply(X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)
            for X in (self.left, self.right)
        ]
        if self.offset is not None:
            own = [np.maximum(P - 2 * part, 0.0) for P, part in zip(own, self.offset, strict=True)]
        return Sides(*own)


def _distances(pair: Pair) -> Table:
    """Return inner products fit for ‖x‖² + ‖z‖² − 2x'z, which cancels far from the origin."""
    table = pair.table(InnerProducts)
    if sparse.issparse(pair.left) or sparse.issparse(pair.right):
        return table
    mean = pair.left.mean(axis=0)
    if mean @ mean < 0.99 * table.own.left.mean():
        return table
    return InnerProducts(Pair(pair.left - mean, pair.right - mean))


def resolved_gamma(gamma: float | str, pair: Pair) -> float:
    """Return `gamma` as a number, reading "auto" as 1 over the number of features."""
    if gamma == "auto":
        return 1 / pair.left.shape[1]
    require_positive(gamma, "gamma, unless it is 'auto',")
    return float(gamma)


@dataclass(frozen=True)
class Linear(Kernel):
    """x'z."""

    def gram(self, pair: Pair) -> Gram:
        return Gram("linear", pair.table(InnerProducts))


@dataclass(frozen=True)
class Cosine(Kernel):
    """x'z / (‖x‖ ‖z‖), and 0 for a row of zeros."""

    def gram(self, pair: Pair) -> Gram:
        return Scaling(cosine=True, factor=1.0).apply(Gram("cosine", pair.table(InnerProducts)))


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(coef0 + gamma x'z)^degree. A `gamma` of "auto" is 1 over the number of features."""

    degree: int = 2
    gamma: float | str = 1.0
    coef0: float = 1.0

    def gram(self, pair: Pair) -> Gram:
        require_count(self.degree, "degree")
        if self.degree > 100:
            raise InvalidInput(f"degree may be at most 100; got {self.degree}.")
        if not (isinstance(self.coef0, Real) and 0 <= float(self.coef0) < np.inf):
            raise InvalidInput(f"coef0 must be 0 or more to give a kernel; got {self.coef0!r}.")
        table = pair.table(InnerProducts)
        slope, shift = resolved_gamma(self.gamma, pair), table.constant(self.coef0 / 2)
        return Gram(f"poly{self.degree}", table, slope, int(self.degree), shift)


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(−gamma ‖x − z‖²). A `gamma` of "auto" is 1 over the number of features."""

    gamma: float | str = "auto"

    def gram(self, pair: Pair) -> Gram:
        gamma, table = resolved_gamma(self.gamma, pair), pair.table(_distances)
        name = "gauss" if self.gamma == "auto" else f"gauss({gamma:.3g})"
        return Gram(name, table, 2 * gamma, EXP, Sides(*(-gamma * own for own in table.own)))


PAPER = (Polynomial(), Gaussian(), Linear())
"""The three base kernels of the NCMK paper."""
