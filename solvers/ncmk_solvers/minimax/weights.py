"""The sets W from which non-negative kernel weights are drawn."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array, numbers, vector
from ..conic.problem import Cone, ConicProblem, Constraint
from ..errors import InvalidInput
from .feasibility import TIGHT_LP, restore
from .stack import Stack


class WeightSet(ABC):
    """A convex set of weights."""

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


class Tangent(NamedTuple):
    """W near a point: σ ≥ 0 and E σ = e, where σ is followed by any slack variables.

    `curvature` is the diagonal Hessian of the first row, which is curved only on a ball.
    """

    E: Array
    e: Array
    curvature: Array | float = 0.0


class NonnegativeWeights(WeightSet):
    """A set within σ ≥ 0. Its models also have a cone form, and our own solvers take them."""

    @abstractmethod
    def tangent(self, sigma: Array) -> Tangent:
        """Return the linear description that Newton steps use at `sigma`."""

    def with_slack(self, sigma: Array) -> Array:
        """Return `sigma` followed by the values of any slack variables."""
        return sigma

    def interior(self, T: int) -> Array:
        """Return positive central weights and slack variables, not necessarily feasible."""
        return self.project(np.ones(T))

    def support_model(self, T: int) -> ConicProblem:
        """Return max σ'q as a minimisation over other variables, given the variable "q".

        The first T multipliers of its constraint "sigma" are σ.
        """
        E, e, _ = self.tangent(np.ones(T))
        terms = {"t": E.T, "q": -sparse.eye_array(E.shape[1], T)}
        text = "q_t ≤ t" if E.shape == (1, T) else "(q, 0) ≤ E't, where W is Eσ = w"
        bound = Constraint("sigma", Cone.NONNEGATIVE, terms, np.zeros(E.shape[1]), text)
        return ConicProblem({"t": len(e)}, {"t": e}, [bound], goal="t" if len(e) == 1 else "w't")


@dataclass(frozen=True)
class Simplex(NonnegativeWeights):
    """σ ≥ 0 and e'σ = 1: the paper's set. Most weights come out zero."""

    def project(self, sigma: Array) -> Array:
        sigma = _positive_part(sigma)
        return sigma / sigma.sum()

    def support(self, q: Array) -> float:
        return float(q.max())

    def constraints(self, T: int) -> list[Constraint]:
        total = Constraint("sum", Cone.ZERO, {"sigma": np.ones((1, T))}, -np.ones(1), "e'σ = 1")
        return [_nonnegative(T), total]

    def tangent(self, sigma: Array) -> Tangent:
        return Tangent(np.ones((1, len(sigma))), np.ones(1))


@dataclass(frozen=True, eq=False)
class ConstrainedSimplex(NonnegativeWeights):
    """The simplex with A_ub σ ≤ b_ub and A_eq σ = b_eq, named as in scipy's `linprog`."""

    A_ub: Any = None
    b_ub: Any = None
    A_eq: Any = None
    b_eq: Any = None

    def bind(self, kernels: Stack) -> "ConstrainedSimplex":
        T = len(kernels)
        A_ub, b_ub = _rows(self.A_ub, self.b_ub, T, "ub")
        A_eq, b_eq = _rows(self.A_eq, self.b_eq, T, "eq")
        bound = replace(self, A_ub=A_ub, b_ub=b_ub, A_eq=A_eq, b_eq=b_eq)
        bound.project(np.ones(T))
        return bound

    def project(self, sigma: Array) -> Array:
        x = self.with_slack(Simplex().project(sigma))
        E, e, _ = self.tangent(sigma)
        found = restore(x, np.zeros(len(x)), np.full(len(x), np.inf), E, e)
        if found is None:
            raise InvalidInput("No weights that sum to 1 meet these constraints. Loosen them.")
        return found[: len(sigma)]

    def support(self, q: Array) -> float:
        # Any multipliers give a bound; the linear programme only has to find good ones.
        from scipy.optimize import linprog

        size = abs(q).max() or 1.0
        A_eq, b_eq = np.vstack([self.A_eq, np.ones(len(q))]), np.append(self.b_eq, 1.0)
        found = linprog(-q / size, self.A_ub, self.b_ub, A_eq, b_eq, options=TIGHT_LP)
        if not found.success:
            return float(q.max())
        ub, eq = np.maximum(-size * found.ineqlin.marginals, 0.0), -size * found.eqlin.marginals
        return float(ub @ self.b_ub + eq @ b_eq + (q - ub @ self.A_ub - eq @ A_eq).max())

    def constraints(self, T: int) -> list[Constraint]:
        rows = [
            Constraint("A_ub", Cone.NONNEGATIVE, {"sigma": -self.A_ub}, self.b_ub, "A_ub σ ≤ b_ub"),
            Constraint("A_eq", Cone.ZERO, {"sigma": self.A_eq}, -self.b_eq, "A_eq σ = b_eq"),
        ]
        return Simplex().constraints(T) + [row for row in rows if len(row.offset)]

    def tangent(self, sigma: Array) -> Tangent:
        rows = np.vstack([np.ones(len(sigma)), self.A_eq, self.A_ub])
        slack = np.eye(len(rows), len(self.b_ub), -1 - len(self.b_eq))
        return Tangent(np.hstack([rows, slack]), np.r_[1.0, self.b_eq, self.b_ub])

    def with_slack(self, sigma: Array) -> Array:
        return np.append(sigma, np.maximum(self.b_ub - self.A_ub @ sigma, 0.0))

    def interior(self, T: int) -> Array:
        room = abs(self.b_ub) + abs(self.A_ub).mean(axis=1)
        return np.append(np.full(T, 1 / T), np.where(room > 0, room, 1.0))


@dataclass(frozen=True)
class LpBall(NonnegativeWeights):
    """σ ≥ 0 and ‖σ‖_p ≤ 1, for weights that are not sparse. They even out as p grows."""

    p: float = 2.0

    def bind(self, kernels: Stack) -> WeightSet:
        if not (isinstance(self.p, Real) and 1 <= float(self.p) < math.inf):
            raise InvalidInput(f"p must be a finite number, at least 1; got {self.p!r}.")
        return Simplex() if self.p == 1 else self

    def project(self, sigma: Array) -> Array:
        sigma = _positive_part(sigma)
        return sigma / _norm(sigma, self.p)

    def support(self, q: Array) -> float:
        return _norm(np.maximum(q, 0.0), self.p / (self.p - 1))

    def constraints(self, T: int) -> list[Constraint]:
        terms, text = {"sigma": sparse.eye_array(T + 1, T, k=-1)}, f"‖σ‖_{self.p:g} ≤ 1"
        return [
            _nonnegative(T),
            Constraint("ball", Cone.NORM, terms, np.eye(1, T + 1)[0], text, self.p),
        ]

    def tangent(self, sigma: Array) -> Tangent:
        size = _norm(sigma, self.p)
        unit = np.maximum(sigma / size, 1e-30)
        curvature = (self.p - 1) / size * unit ** (self.p - 2)
        return Tangent(unit[None, :] ** (self.p - 1), np.ones(1), curvature)

    def support_model(self, T: int) -> ConicProblem:
        dual, identity = self.p / (self.p - 1), sparse.eye_array(T)
        above = {"w": identity, "q": -identity}
        norm = {"t": np.eye(T + 1, 1), "w": sparse.eye_array(T + 1, T, k=-1)}
        rows = [
            Constraint("sigma", Cone.NONNEGATIVE, above, np.zeros(T), "q ≤ w"),
            Constraint("ball", Cone.NORM, norm, np.zeros(T + 1), f"‖w‖_{dual:g} ≤ t", dual),
        ]
        return ConicProblem({"t": 1, "w": T}, {"t": np.ones(1)}, rows, goal="t")


def _positive_part(sigma: Array) -> Array:
    return np.maximum(sigma, 0.0) if sigma.max() > 0 else np.ones(len(sigma))


def _norm(x: Array, p: float) -> float:
    largest = abs(x).max() or 1.0
    return float(largest * np.linalg.norm(x / largest, p))


def _nonnegative(T: int) -> Constraint:
    identity = {"sigma": sparse.eye_array(T)}
    return Constraint("sigma", Cone.NONNEGATIVE, identity, np.zeros(T), "σ ≥ 0")


def _rows(A: Any, b: Any, T: int, kind: str) -> tuple[Array, Array]:
    if (A is None) != (b is None):
        raise InvalidInput(f"Give both A_{kind} and b_{kind}, or neither.")
    A = np.zeros((0, T)) if A is None else np.atleast_2d(numbers(A, f"A_{kind}"))
    if A.shape[1:] != (T,) or not np.isfinite(A).all():
        raise InvalidInput(
            f"A_{kind} has shape {A.shape}; it needs {T} finite columns, one for each kernel."
        )
    return A, vector([] if b is None else b, len(A), f"b_{kind}")
