"""Bounds on a conic problem's optimum from a pair that is only nearly feasible."""

import numpy as np

from ..arrays import Array
from .dimacs import into_dual_cone
from .standard import StandardForm


def bracket(form: StandardForm, x: Array, z: Array) -> tuple[float, float]:
    """Return the dual and the primal value, each widened by what its residuals are worth.

    A residual is priced at the other side's solution, which is exact to first order.
    """
    slack, equalities, cones = form.F @ x + form.g, slice(form.zero), slice(form.zero, None)
    primal_doubt = abs(slack[equalities]) @ abs(z[equalities])
    primal_doubt += abs(into_dual_cone(form, -slack)[cones] @ z[cones])
    dual_doubt = abs(form.F.T @ z - form.c) @ np.abs(x)
    dual_doubt += abs(into_dual_cone(form, -z)[cones] @ slack[cones])
    return (
        float(form.constant - form.g @ z - dual_doubt),
        float(form.constant + form.c @ x + primal_doubt),
    )
