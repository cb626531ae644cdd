"""Kernels on rows of numbers."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import require_count, require_positive

from ..gram import EXP, Gram, Index, Sides, Table
from .base import Kernel, Pair


class InnerProducts(Table):
    """The table of x'z."""

    def __init__(self, pair: Pair) -> None:
        self.left, self.right = pair.left, pair.right
        self.shape = (len(self.left), len(self.right))

    def block(self, rows: Index, columns: Index) -> Array:
        return self.left[rows] @ self.right[columns].T

    @cached_property
    def own(self) -> Sides:
        return Sides(*(np.einsum("ij,ij->i", X, X) for X in (self.left, self.right)))


def _gamma(gamma: float | str, pair: Pair) -> float:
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
class Polynomial(Kernel):
    """(coef0 + gamma x'z)^degree. A `gamma` of "auto" is 1 over the number of features."""

    degree: int = 2
    gamma: float | str = 1.0
    coef0: float = 1.0

    def gram(self, pair: Pair) -> Gram:
        require_count(self.degree, "degree")
        if not (isinstance(self.coef0, Real) and 0 <= float(self.coef0) < np.inf):
            raise InvalidInput(f"coef0 must be 0 or more to give a kernel; got {self.coef0!r}.")
        table = pair.table(InnerProducts)
        slope, shift = _gamma(self.gamma, pair), table.constant(self.coef0 / 2)
        return Gram(f"poly{self.degree}", table, slope, int(self.degree), shift)


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(−gamma ‖x − z‖²). A `gamma` of "auto" is 1 over the number of features."""

    gamma: float | str = "auto"

    def gram(self, pair: Pair) -> Gram:
        gamma, table = _gamma(self.gamma, pair), pair.table(InnerProducts)
        name = "gauss" if self.gamma == "auto" else f"gauss({gamma:.3g})"
        return Gram(name, table, 2 * gamma, EXP, Sides(*(-gamma * own for own in table.own)))
