"""Our own judgement of a conic solution: the DIMACS errors, and proofs of infeasibility."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .problem import Cone
from .standard import StandardForm

_ROUNDING = 1e-12
"""A sum that is smaller than this share of its terms has no reliable sign."""


class DimacsErrors(NamedTuple):
    """The six DIMACS errors. Data are measured by their largest absolute entry.

    DIMACS calls the matrix variable primal, so its X is our z and its Z is our F x + g. We
    compute that slack ourselves, so only the equalities can add to the third error.
    """

    dual_residual: float
    dual_cone: float
    primal_residual: float
    primal_cone: float
    gap: float
    complementarity: float

    @property
    def worst(self) -> float:
        return max(map(abs, self))


def dimacs_errors(form: StandardForm, x: Array, z: Array) -> DimacsErrors:
    """Return the errors of the finite pair (x, z), from the problem's own data."""
    slack = form.F @ x + form.g
    c_size, g_size = 1 + abs(form.c).max(), 1 + abs(form.g).max(initial=0.0)
    primal, dual = float(form.c @ x), -float(form.g @ z)
    scale = 1 + abs(primal) + abs(dual)
    return DimacsErrors(
        float(np.linalg.norm(form.F.T @ z - form.c) / c_size),
        float(cone_violation(form, z) / c_size),
        float(np.linalg.norm(slack[: form.zero]) / g_size),
        float(cone_violation(form, slack) / g_size),
        (primal - dual) / scale,
        float(slack[form.zero :] @ z[form.zero :]) / scale,
    )


def cone_violation(form: StandardForm, vector: Array) -> float:
    """Return how far the least eigenvalue of any block but the equalities lies below zero."""
    least = 0.0
    for row, rows in form.blocks():
        block = vector[rows].reshape(row.shape)
        if row.cone is Cone.NONNEGATIVE:
            least = min(least, block.min(initial=0.0))
        elif row.cone is Cone.NORM:
            least = min(least, block[0] - np.linalg.norm(block[1:]))
        elif row.cone is Cone.PSD:
            least = min(least, np.linalg.eigvalsh(block)[0])
    return abs(float(least))


def breaks_a_constraint(form: StandardForm, x: Array, tol: float) -> bool:
    """Tell whether x is infeasible by more than `tol` once rows and columns are of like size.

    The DIMACS errors share one scale, on which a constraint with small coefficients is invisible.
    """
    rows, columns = _equilibration(form)
    slack = rows * (form.F @ x + form.g)
    violation = max(abs(slack[: form.zero]).max(initial=0.0), cone_violation(form, slack))
    # Without offsets the origin is optimal, and nothing gives x a size.
    offsets = abs(rows * form.g).max(initial=0.0)
    return bool(offsets > 0 and violation > tol * (offsets + abs(x / columns).max()))


def proves_infeasible(form: StandardForm, z: Array, tol: float) -> bool:
    """Tell whether z, moved into the dual cone, has g'z < 0 and F'z ≈ 0.

    If so, a feasible x would be 1/tol times as large as the data suggest. The answer does not
    depend on the length of z, nor on the units of the constraints.
    """
    if not np.isfinite(z).all() or not z.any():
        return False
    z = into_dual_cone(form, z / abs(z).max())
    rows, columns = _equilibration(form)
    start = np.linalg.norm(into_dual_cone(form, -rows * form.g))
    return _descends(form.g, z, float(np.linalg.norm(columns * (form.F.T @ z)) * start), tol)


def proves_unbounded(form: StandardForm, x: Array, tol: float) -> bool:
    """Tell whether c'x < 0 while F x lies in the cone, or nearly.

    If so, a feasible dual point would be 1/tol times as large as the data suggest.
    """
    if not np.isfinite(x).all() or not x.any():
        return False
    x = x / abs(x).max()
    rows, columns = _equilibration(form)
    outside = np.linalg.norm(into_dual_cone(form, -rows * (form.F @ x)))
    return _descends(form.c, x, float(outside * np.linalg.norm(columns * form.c)), tol)


def _descends(cost: Array, ray: Array, error: float, tol: float) -> bool:
    descent = -float(cost @ ray)
    return descent > _ROUNDING * float(abs(cost) @ abs(ray)) and error <= tol * descent


def _equilibration(form: StandardForm) -> tuple[Array, Array]:
    """Return the factors that bring each cone's rows of F, and then its columns, to length one."""
    squares = form.F.power(2)
    rows = squares.sum(axis=1)
    for row, span in form.blocks():
        if row.cone in (Cone.NORM, Cone.PSD):
            rows[span] = rows[span].sum()
    rows = 1 / np.where(rows > 0, rows, 1)
    columns = squares.T @ rows
    return np.sqrt(rows), 1 / np.sqrt(np.where(columns > 0, columns, 1))


def into_dual_cone(form: StandardForm, vector: Array) -> Array:
    """Return the nearest point of K*. For −v, its length is the distance of v from K."""
    nearest = np.array(vector, dtype=float)
    for row, span in form.blocks():
        block = nearest[span].reshape(row.shape)
        if row.cone is Cone.NONNEGATIVE:
            block[:] = np.maximum(block, 0)
        elif row.cone is Cone.PSD:
            values, vectors = np.linalg.eigh((block + block.T) / 2)
            block[:] = (vectors * np.maximum(values, 0)) @ vectors.T
        elif row.cone is Cone.NORM and (length := np.linalg.norm(block[1:])) > block[0]:
            block[0] = max(block[0] + length, 0) / 2
            block[1:] *= block[0] / (length or 1)
    return nearest
