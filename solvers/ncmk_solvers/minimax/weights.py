"""The sets W from which kernel weights are drawn."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..conic.problem import Cone, Constraint
from .stack import Stack


class Tangent(NamedTuple):
    """W near a point: σ ≥ 0 and E σ = e, where σ is followed by any slack variables.

    `curvature` is the diagonal Hessian of the first row, which is curved only on a ball.
    """

    E: Array
    e: Array
    curvature: Array | float = 0.0


class WeightSet(ABC):
    """A convex set of weights."""

    nonnegative: ClassVar[bool] = True

    def bind(self, kernels: Stack) -> "WeightSet":
        """Check this set against the kernels, and return it ready for use with them."""
        return self

    @abstractmethod
    def project(self, sigma: Array) -> Array:
        """Return a member of the set near `sigma`."""

    @abstractmethod
    def support(self, q: Array) -> float:
        """Return an upper bound on σ'q over the set, tight at an optimum."""

    @abstractmethod
    def constraints(self, T: int) -> list[Constraint]:
        """Return the set as conic constraints on the variable "sigma"."""

    def with_slack(self, sigma: Array) -> Array:
        """Return `sigma` followed by the values of any slack variables."""
        return sigma

    def interior(self, T: int) -> Array:
        """Return positive central weights and slack variables, not necessarily feasible."""
        return self.project(np.ones(T))

    @abstractmethod
    def tangent(self, sigma: Array) -> Tangent:
        """Return the linear description that Newton steps use at `sigma`."""


@dataclass(frozen=True)
class Simplex(WeightSet):
    """σ ≥ 0 and e'σ = 1: the paper's set. Most weights come out zero."""

    def project(self, sigma: Array) -> Array:
        sigma = np.maximum(sigma, 0.0)
        total = sigma.sum()
        return sigma / total if total > 0 else np.full(len(sigma), 1 / len(sigma))

    def support(self, q: Array) -> float:
        return float(q.max())

    def constraints(self, T: int) -> list[Constraint]:
        total = Constraint("sum", Cone.ZERO, {"sigma": np.ones((1, T))}, -np.ones(1), "e'σ = 1")
        return [_nonnegative(T), total]

    def tangent(self, sigma: Array) -> Tangent:
        return Tangent(np.ones((1, len(sigma))), np.ones(1))


def _nonnegative(T: int) -> Constraint:
    identity = {"sigma": sparse.eye_array(T)}
    return Constraint("sigma", Cone.NONNEGATIVE, identity, np.zeros(T), "σ ≥ 0")
