"""Equations (14) and (19): α from a solved LMI.

The paper inverts G(σ), which is singular for a linear kernel or duplicate rows. Then
(G(σ) + R)α = r has many solutions, and most are infeasible. The right ones also satisfy
complementarity, the bounds and the equalities, so we solve all of these together.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.linalg import least_squares
from ncmk_solvers.minimax.problem import Minimax


class Multipliers(NamedTuple):
    """σ, and β, γ, δ with a zero wherever the model has no such bound."""

    sigma: Array
    beta: Array
    gamma: Array
    delta: Array

    @classmethod
    def from_values(cls, p: Minimax, values: Mapping[str, Array]) -> "Multipliers":
        beta, delta = np.zeros((2, len(p.c)))
        beta[np.isfinite(p.lower)] = values.get("beta", [])
        delta[np.isfinite(p.upper)] = values.get("delta", [])
        return cls(values["sigma"], beta, values.get("gamma", np.zeros(0)), delta)


def alpha_from_multipliers(p: Minimax, point: Multipliers, accuracy: float = 1e-6) -> Array:
    """Solve (G(σ) + R)α = c + β + A'γ − δ for a feasible, complementary α.

    β_i > 0 puts α_i at its lower bound and δ_i > 0 at its upper bound. `accuracy` is the conic
    solver's; multipliers below its square root count as zero.
    """
    H = p.hessian(point.sigma)
    r = p.c + point.beta + point.gamma @ p.A - point.delta
    pull = point.beta - point.delta
    held = abs(pull) > np.sqrt(accuracy) * max(abs(p.c).max(), abs(r - pull).max())
    held = (held & np.isfinite(np.where(pull > 0, p.lower, p.upper))) | (p.lower == p.upper)
    alpha = np.where(held, np.where(pull > 0, p.lower, p.upper), np.clip(0.0, p.lower, p.upper))

    weight = H.diagonal().max() or 1.0
    M, right = np.vstack([H, weight * p.A]), np.append(r, weight * p.a)
    free = np.flatnonzero(~held)
    if len(free):
        M, right = M[:, free], right - M[:, held] @ alpha[held]
        alpha[free] = _bounded_least_squares(M, right, p.lower[free], p.upper[free])
    return alpha


def _bounded_least_squares(M: Array, right: Array, lower: Array, upper: Array) -> Array:
    x = least_squares(M, right)
    if ((x >= lower) & (x <= upper)).all():
        return x
    from scipy.optimize import lsq_linear

    return np.clip(lsq_linear(M, right, (lower, upper), method="bvls").x, lower, upper)


def alpha_from_dual(Z: Array) -> Array:
    """Read α off the LMI's dual matrix, whose last column is (−α, 1) times a positive number."""
    return -Z[:-1, -1] / Z[-1, -1] if Z[-1, -1] > 0 else np.zeros(len(Z) - 1)


def semidefinite_multiplier(p: Minimax, Z: Array, Y: Array) -> Array:
    """Return the whole multiplier of Σ σ_t K_t ⪰ 0 under equation (7), on the SVM's scale.

    The LMI implies that constraint on the training rows, so Z carries a share beyond αα'.
    """
    alpha = alpha_from_dual(Z)
    total = Y.copy()
    share = (Z[:-1, :-1] - np.outer(alpha, alpha)) * np.outer(p.signs, p.signs)
    np.add.at(total, np.ix_(p.rows, p.rows), share)
    return total / 2


def disagreement(p: Minimax, sigma: Array, first: Array, second: Array) -> float:
    """Return the relative distance between two α as functions: α itself need not be unique."""
    H = p.hessian(sigma)
    size = max(first @ H @ first, second @ H @ second)
    return float(np.sqrt(abs((first - second) @ H @ (first - second)) / size)) if size > 0 else 0.0
