"""An exact finish for large problems: the interior point on the variables that are undecided."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..minimax.certificate import Certificate
from ..minimax.problem import Minimax
from ..minimax.stack import MatrixStack
from . import interior_point
from .svm import Svm, worthwhile


def finish(svm: Svm, point: Certificate) -> None:
    """Solve for σ and the free, violating and nearest variables together, and repeat."""
    p, run = svm.problem, svm.run
    run.begin("interior-point")
    most = int(math.sqrt(run.memory / (8 * (2 * len(p.kernels) + 2))))
    size = min(2 * len(svm.free) + 500, most)
    idle = 0
    while True:
        chosen = svm.choose(size if 1.5 * size < len(p.c) else min(len(p.c), most))
        whole = len(chosen) == len(p.c)
        inner = run.inner(run.tol / 2)
        interior_point.solve(p if whole else _restricted(svm, chosen), inner)
        assert inner.best is not None
        alpha = svm.alpha.copy()
        alpha[chosen] = inner.best.alpha[: len(chosen)]
        svm.move_to(alpha)
        before, point = point, svm.certificate(inner.best.sigma, inner.best.gamma)
        run.offer(point)
        run.step(point.gap)
        gained = point.lower - before.lower > worthwhile(point.gap) * abs(point.value)
        idle += not (gained or point.gap < 0.7 * before.gap)
        if whole or run.stop() or idle > 8:
            return
        size = min(max(int(size * (1 if gained else 1.3)), len(svm.free) + 500), most)


def _restricted(svm: Svm, chosen: Array) -> Minimax:
    """Return the problem on the chosen variables.

    All the others together become one more sample, whose variable is fixed.
    """
    p, m = svm.problem, len(chosen)
    rest = svm.alpha.copy()
    rest[chosen] = 0.0
    rows, v = p.rows[chosen], p.coefficients(rest)
    K_v = svm.K_v - p.kernels.apply(p.coefficients(svm.alpha - rest))
    size = abs(rest).max() or 1.0
    K = np.empty((len(p.kernels), m + 1, m + 1))
    K[:, :m, :m] = p.kernels.dense(rows)
    K[:, m, :m] = K[:, :m, m] = K_v[:, rows] / size
    K[:, m, m] = np.maximum(K_v @ v, 0.0) / size**2
    gain = p.c @ rest - p.ridge @ rest**2 / 2
    kernels = MatrixStack(K, p.kernels.names)
    kernels.magnitudes = p.kernels.magnitudes  # The extra sample should not set the scale.
    return replace(
        p,
        kernels=kernels,
        c=np.append(p.c[chosen], gain / size),
        lower=np.append(p.lower[chosen], size),
        upper=np.append(p.upper[chosen], size),
        A=np.c_[p.A[:, chosen], p.A @ rest / size],
        ridge=np.append(p.ridge[chosen], 0.0),
        signs=np.append(p.signs[chosen], 1.0),
        rows=np.arange(m + 1),
    )
