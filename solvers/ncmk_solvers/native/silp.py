"""SILP: cutting planes on the weights (Sonnenburg, Rätsch, Schäfer and Schölkopf, 2006).

This is their wrapper algorithm. Each SVM solution α gives a linear minorant of the objective in
σ, and a linear programme over all the minorants so far gives the next weights.
"""

import numpy as np

from ..arrays import Array
from ..minimax.certificate import Certificate
from ..minimax.feasibility import TIGHT_LP
from ..minimax.problem import Minimax
from ..minimax.weights import LpBall
from ..registry import NativeBackend
from . import groups
from .run import Run
from .svm import Svm


def solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
    run.begin("silp")
    svm = Svm(problem, run)
    sigma: Array | None = problem.weights.project(np.ones(len(problem.kernels)))
    cuts: list[Certificate] = []
    while sigma is not None:
        cuts.append(svm.solve(sigma, run.tol / 100))
        if run.report(cuts[-1], patience=50 + 2 * len(sigma)):
            return
        sigma = _master(problem, cuts)


def _master(problem: Minimax, cuts: list[Certificate]) -> Array | None:
    """Minimise θ over σ in W, with θ above every cut.

    Near the optimum, σ moves by the order of the gap and θ by its square. So the variables are
    offsets from the best point in those units, or HiGHS's tolerances would swallow them.
    """
    from scipy.optimize import linprog

    weights = problem.nonnegative_weights
    best = min(cuts, key=lambda cut: cut.gap)
    unit, size = min(max(best.gap, 1e-7), 1.0), abs(best.value) or 1.0
    origin = weights.with_slack(best.sigma)
    E, _, _ = weights.tangent(best.sigma)
    T = len(best.sigma)

    slopes = np.zeros((len(cuts), len(origin) + 1))
    slopes[:, :T] = [(cut.sigma @ cut.q - cut.q) / (size * unit) for cut in cuts]
    slopes[:, -1] = -1.0
    heights = np.array([cut.value + (cut.sigma - best.sigma) @ cut.q for cut in cuts])
    found = linprog(
        np.eye(1, len(origin) + 1, len(origin))[0],
        slopes,
        (best.value - heights) / (size * unit**2),
        np.c_[E, np.zeros(len(E))],
        np.zeros(len(E)),
        [*((-value / unit, None) for value in origin), (None, None)],
        options=TIGHT_LP,
    )
    if not found.success:
        return None
    sigma = best.sigma + unit * found.x[:T]
    return weights.project(np.where(sigma > 1e-14, sigma, 0.0))


def _refusal(problem: Minimax) -> str | None:
    if isinstance(problem.weights, LpBall):
        return "its linear programme cannot hold an ℓp ball"
    return groups.refusal(problem)


BACKEND = NativeBackend(
    name="silp", summary="Cutting planes, a baseline", solve=solve, refusal=_refusal
)
