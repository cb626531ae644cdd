"""Our own judgement of a conic solution: the DIMACS errors, and proofs of infeasibility."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .problem import Cone
from .standard import StandardForm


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
