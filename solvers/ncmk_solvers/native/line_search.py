"""A line search on J(σ), the inner SVM's optimum."""

from collections.abc import Callable

from ..arrays import Array
from ..minimax.certificate import Certificate


def line_search(
    evaluate: Callable[[Array], Certificate],
    near: Certificate,
    far: Certificate,
    descent: Callable[[Certificate], float],
    share_left: float,
    trials: int,
) -> Certificate:
    """Minimise J between a downhill point and an uphill one, by the secant method on its slope.

    Each solve gives the slope, and values of J alone stop telling points apart long before the
    gap is small. Stops once the slope has shrunk to `share_left` of the first.
    """
    point, first = near, descent(near)
    for _ in range(trials if first > 0 else 0):
        share = min(max(descent(near) / (descent(near) - descent(far)), 0.01), 0.9)
        point = evaluate(near.sigma + share * (far.sigma - near.sigma))
        if abs(descent(point)) <= share_left * first:
            break
        near, far = (point, far) if descent(point) > 0 else (near, point)
    return point
