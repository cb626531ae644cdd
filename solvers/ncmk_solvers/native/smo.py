"""Sequential minimal optimisation on a dense block, with LIBSVM's second-order pair selection.

Every pass is branch-free, so that the compiler vectorises it. An arg-max becomes a plain integer
maximum by packing the index into the low bits of the value.
"""

from typing import Any

import numpy as np

from ..arrays import Array
from ..compiled import compiled

_INDEX = (1 << 20) - 1
_MAGNITUDE = (1 << 63) - 1
_FAR = 1e300


@compiled
def smo(
    Q: Array, z: Array, score: Array, low: Array, high: Array, ends: Array, eps: float, limit: int
) -> tuple[int, float, bool]:
    """Maximise a concave quadratic with Hessian −Q over a box, keeping the sum of each group.

    `score` is its gradient at `z`; both are updated in place. Group g is the range
    ends[g] : ends[g + 1]. Stops when no pair violates optimality by more than `eps`, or after
    `limit` steps. Returns the steps taken, the violation that is left, and whether some pair's
    curvature was clearly negative.
    """
    n = len(z)
    diagonal, no_rise, no_fall = np.empty(n), np.empty(n), np.empty(n)
    flat = 0.0
    for k in range(n):
        diagonal[k] = Q[k, k]
        flat = max(flat, 1e-15 * Q[k, k], 1e-100)
        no_rise[k] = _FAR if z[k] >= high[k] else 0.0
        no_fall[k] = _FAR if z[k] <= low[k] else 0.0

    groups = len(ends) - 1
    steps, group, settled, left, concave = 0, 0, 0, 0.0, False
    while settled < groups:
        a, b = ends[group], ends[group + 1]
        group = (group + 1) % groups
        i = a + _highest(score[a:b], no_rise[a:b])
        top = score[i] - no_rise[i]
        j, violation = _partner(
            top, Q[i, i], Q[i, a:b], diagonal[a:b], score[a:b], no_fall[a:b], flat
        )
        if violation <= eps or steps >= limit:
            settled, left = settled + 1, max(left, violation)
            continue
        steps, settled, left = steps + 1, 0, 0.0

        j += a
        rise, fall = high[i] - z[i], z[j] - low[j]
        curvature = Q[i, i] + Q[j, j] - 2 * Q[i, j]
        concave |= curvature < -1e11 * flat
        t = min((top - score[j]) / max(curvature, flat), rise, fall)
        z[i] = high[i] if t == rise else z[i] + t
        z[j] = low[j] if t == fall else z[j] - t
        no_rise[i], no_fall[i] = (_FAR if z[i] >= high[i] else 0.0), 0.0
        no_rise[j], no_fall[j] = 0.0, (_FAR if z[j] <= low[j] else 0.0)
        Q_i, Q_j = Q[i], Q[j]
        for k in range(n):
            score[k] -= t * (Q_i[k] - Q_j[k])
    return steps, left, concave


@compiled
def _highest(score: Array, barred: Array) -> int:
    best: Any = -_MAGNITUDE
    for k in range(len(score)):
        bits = np.float64(score[k] - barred[k]).view(np.int64)
        ordered = bits ^ ((bits >> 63) & _MAGNITUDE)
        best = max(best, (ordered & ~_INDEX) | k)
    return best & _INDEX


@compiled
def _partner(
    top: float, Q_ii: float, Q_i: Array, diagonal: Array, score: Array, barred: Array, flat: float
) -> tuple[int, float]:
    """Return the variable whose fall gains most, and the largest violation."""
    best: Any = 0
    worst: Any = 0
    for k in range(len(score)):
        drop = top - score[k] - barred[k]
        drop = drop if drop > 0 else 0.0
        curvature = Q_ii + diagonal[k] - 2 * Q_i[k]
        gain = drop * drop / (curvature if curvature > flat else flat)
        best = max(best, (np.float64(gain).view(np.int64) & ~_INDEX) | k)
        worst = max(worst, np.float64(drop).view(np.int64))
    return best & _INDEX, np.int64(worst).view(np.float64)
