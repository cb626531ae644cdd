"""SimpleMKL: reduced gradient on the weights (Rakotomamonjy, Bach, Canu and Grandvalet, 2008).

This is their Algorithm 1. One gradient gives a direction, which is followed past each weight
that reaches zero for as long as the objective J falls. A line search finishes the last leg.
"""

from functools import partial

import numpy as np

from ..arrays import Array
from ..minimax.certificate import Certificate
from ..minimax.problem import Minimax
from ..minimax.weights import Simplex
from ..registry import NativeBackend
from . import groups
from .line_search import line_search
from .run import Run
from .svm import Svm


def solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
    run.begin("simplemkl")
    svm = Svm(problem, run)
    point = svm.solve(problem.weights.project(np.ones(len(problem.kernels))), run.tol / 100)
    while not run.report(point, patience=100 + len(point.sigma)):
        point = _descend(svm, point)


def _descend(svm: Svm, point: Certificate) -> Certificate:
    # The gradient of J is −q. The largest weight takes up the change in all the others.
    largest = point.sigma.argmax()
    direction = point.q - point.q[largest]
    direction[(point.sigma == 0) & (direction < 0)] = 0.0
    while not svm.run.late():
        direction[largest] = 0.0
        direction[largest] = -direction.sum()
        falling = np.flatnonzero(direction < 0)
        if not len(falling):
            break
        reach = -point.sigma[falling] / direction[falling]
        first, longest = falling[reach.argmin()], reach.min()
        sigma = point.sigma + longest * direction
        sigma[first] = 0.0
        end = _evaluate(svm, sigma)
        if longest > 0 and end.value >= point.value and end.q @ direction < 0:
            return line_search(
                partial(_evaluate, svm), point, end, lambda at: at.q @ direction, 0.1, 20
            )
        point = end
        direction[first] = 0.0
        if first == largest:
            break
    return point


def _evaluate(svm: Svm, sigma: Array) -> Certificate:
    return svm.solve(svm.problem.weights.project(sigma), svm.run.tol / 100)


def _refusal(problem: Minimax) -> str | None:
    if not isinstance(problem.weights, Simplex):
        return "its reduced gradient is defined on the plain simplex only"
    return groups.refusal(problem)


BACKEND = NativeBackend(
    name="simplemkl", summary="Reduced gradient, a baseline", solve=solve, refusal=_refusal
)
