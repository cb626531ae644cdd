"""Points of a box that satisfy a few linear equalities."""

import numpy as np

from ..arrays import Array

TIGHT_LP = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
"""The tightest tolerances that HiGHS accepts."""

_SLACK = 1e-13
"""Equalities count as met within this share of the terms that they sum."""


def satisfies(x: Array, A: Array, a: Array) -> bool:
    """Tell whether A x = a up to rounding."""
    return bool((abs(a - A @ x) <= _SLACK * (abs(A) @ abs(x) + abs(a))).all())


def restore(x: Array, lower: Array, upper: Array, A: Array, a: Array) -> Array | None:
    """Return a point near `x` with lower ≤ x ≤ upper and A x = a, or None if there is none.

    Entries move in proportion to their distance from the nearest bound, so zeros stay zero
    unless nothing else can close the residual.
    """
    x = np.minimum(np.maximum(x, lower), upper)
    for attempt in range(60):
        if satisfies(x, A, a):
            return x
        residual = a - A @ x
        room = np.minimum(x - lower, upper - x)
        if attempt >= 4:
            room = np.where(residual @ A > 0, upper - x, x - lower)
        scaled = A * np.minimum(room, abs(x).max() + abs(residual).max())
        step = np.linalg.lstsq(scaled @ A.T, residual)[0] @ scaled
        x = np.minimum(np.maximum(x + step, lower), upper)
    return _any_point(lower, upper, A, a)


def _any_point(lower: Array, upper: Array, A: Array, a: Array) -> Array | None:
    from scipy.optimize import linprog

    found = linprog(
        np.zeros(len(lower)), A_eq=A, b_eq=a, bounds=np.c_[lower, upper], options=TIGHT_LP
    ).x
    if found is None:
        return None
    found = np.clip(found, lower, upper)
    return found if satisfies(found, A, a) else None
