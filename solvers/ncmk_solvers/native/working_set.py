"""A working set over kernels, so that the cost follows the kernels kept and not all T."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..minimax.certificate import Certificate, certify
from ..minimax.problem import Minimax
from ..minimax.weights import Simplex
from .run import Run

Method = Callable[[Minimax, Run, Certificate | None], None]

FEW = 48
"""Up to this many kernels are all taken at once."""


def over_working_set(method: Method) -> Method:
    """Return `method`, run on a few kernels at a time when the simplex has many.

    After each solve the certificate prices all T kernels, and those with the largest q join.
    """

    def solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
        T = len(problem.kernels)
        if T <= FEW or not isinstance(problem.weights, Simplex):
            return method(problem, run, start)
        # With every α alike, q ranks the kernels by their alignment with the labels.
        guess = np.clip(np.sign(problem.c), problem.lower, problem.upper)
        point = certify(problem, np.eye(1, T)[0], guess, np.zeros(len(problem.a)))
        terms = np.sort(np.argpartition(point.q, -FEW // 2)[-FEW // 2 :])
        upper = np.inf
        while True:
            inner = run.inner(max(run.tol / 2, 0.05 * min(point.gap, 1.0)))
            method(replace(problem, kernels=problem.kernels.take(terms)), inner, start)
            assert inner.best is not None
            sigma = np.zeros(T)
            sigma[terms] = inner.best.sigma
            point = certify(problem, sigma, inner.best.alpha, inner.best.gamma, run.tol)
            if run.report(point, patience=25):
                return None
            # Idle kernels leave only while the objective falls, so no set can come round again.
            kept = np.flatnonzero(sigma) if point.upper < upper else terms
            upper = min(upper, point.upper)
            count = min(2 * len(np.flatnonzero(sigma)) + FEW, T)
            terms = np.union1d(kept, np.argpartition(point.q, -count)[-count:])
            start = replace(point, sigma=sigma[terms])

    return solve
