"""The certificate: bounds on the optimum from any point, whichever solver found it.

With q_t = ½ α'G_t α, a feasible α bounds the optimum from below by

    c'α − ½ α'Rα − max over σ in W of σ'q.

A feasible σ, with any α and γ, bounds it from above. Writing g = c − G(σ)α + A'γ,

    σ'q − γ'a + max over lower ≤ x ≤ upper of g'x − ½ x'Rx,

which for the 1-norm model is the SVM's primal objective σ'q + C Σ max(0, 1 − y_i f(x_i)).
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InvalidInput
from .definiteness import ROUNDING, indefinite
from .problem import Minimax
from .stack import Stack

_EPSILON = 2.0**-52
_PARTS = 1024
"""The most pieces into which a precise product is split."""
_PRECISE_ENTRIES = 1e6
"""The largest T·N for which products are formed again: each piece adds that many numbers."""
_EITHER_WAY = np.array([[0.0], [-1.0], [1.0]])


@dataclass(frozen=True, eq=False)
class Certificate:
    """A feasible point and the bounds that it proves.

    (σ, β, γ, δ, u = 2·upper) is a feasible point of the LMI. `value` is the objective at (σ, α).
    `diverged` means that α is a ray along which the objective grows without limit.
    `source` is the problem from whose data `certify` computed all of it, and None if a solver
    supplied the products.
    """

    sigma: Array
    alpha: Array
    gamma: Array
    beta: Array
    delta: Array
    q: Array
    lower: float
    value: float
    upper: float
    diverged: bool = False
    source: Minimax | None = None

    @property
    def gap(self) -> float:
        """The relative duality gap."""
        return relative_gap(self.lower, self.upper)


def relative_gap(lower: float, upper: float) -> float:
    """Return |upper − lower| over the larger bound in size. Crossed bounds count as a gap."""
    if not math.isfinite(upper - lower):
        return math.inf
    return abs(upper - lower) / max(abs(upper), abs(lower)) if upper != lower else 0.0


def certify(
    problem: Minimax, sigma: Array, alpha: Array, gamma: Array, tol: float = math.inf
) -> Certificate:
    """Make the point feasible, and bound the optimum from the problem's own data.

    A sum of n terms can be n roundings off, as it is when the rows are sorted by class. If only
    that allowance keeps the gap above `tol`, the sums are formed again in extended precision.
    """
    sigma, alpha, gamma = (np.where(np.isfinite(x), x, 0.0) for x in (sigma, alpha, gamma))
    sigma = problem.weights.project(sigma)
    feasible = problem.feasible(alpha)
    if feasible is None:
        raise InvalidInput("No α meets both the bounds and the equalities. Loosen one of them.")
    kernels, v = problem.kernels, problem.coefficients(feasible)
    n = int(np.count_nonzero(v))

    def from_products(forms: Array, K_v: Array, roundings: float) -> Certificate:
        q, G_alpha = forms.astype(float) / 2, problem.lift(K_v.astype(float))
        return bounds(problem, sigma, feasible, gamma, q, G_alpha, roundings)

    products = kernels.forms(sigma, v)
    found = from_products(*products, 1 + n)
    affordable = len(kernels) * kernels.size <= _PRECISE_ENTRIES
    if found.gap > tol and affordable and from_products(*products, 0).gap < 0.7 * found.gap:
        K_v, least = _precise_products(kernels, v)
        # Keeping as much of the allowance as `tol` admits lets a check in double precision agree.
        for roundings in np.geomspace(1 + n, max(least, 1.0), 5):
            found = from_products(K_v @ v, sigma @ K_v, roundings)
            if found.gap <= tol:
                break
    return replace(found, source=problem)


def _precise_products(kernels: Stack, v: Array) -> tuple[Array, float]:
    """Return each K_t v from short sums added in extended precision, and the roundings left."""
    support = np.flatnonzero(v)
    parts = np.array_split(support, min(len(support), _PARTS) or 1)
    total = np.zeros((len(kernels), kernels.size), np.longdouble)
    for part in parts:
        total += kernels.apply(np.bincount(part, v[part], len(v)))
    return total, len(parts[0]) + len(parts) * float(np.finfo(np.longdouble).eps) / _EPSILON


def bounds(
    problem: Minimax,
    sigma: Array,
    alpha: Array,
    gamma: Array,
    q: Array,
    G_alpha: Array,
    roundings: float = 1.0,
) -> Certificate:
    """Certify a feasible point whose products q and G(σ)α are known.

    Both bounds allow for `roundings` times the rounding in the kernels' entries, so that no gap is
    met by luck. One is enough to steer a solver.
    """
    _stop_on_negative_curvature(problem, alpha, q)
    diagonals = problem.kernels.diagonals
    squares = problem.coefficients(alpha) ** 2
    sizes = diagonals @ squares if diagonals.shape[1] > 1 else diagonals[:, 0] * squares.sum()
    doubt = roundings * _EPSILON * np.sqrt(abs(sigma) @ diagonals * (abs(sigma) @ sizes))
    doubt = doubt.take(problem.rows, mode="clip")
    support = problem.weights.support(q + roundings * _EPSILON / 2 * sizes)
    margins = G_alpha - gamma @ problem.A
    diverged = _is_ray(problem, alpha, flat=bool((q <= 8 * _EPSILON * sizes).all()))

    def at(scale: float) -> Certificate:
        x = scale * alpha
        g = problem.c - scale * (margins + _EITHER_WAY * doubt)
        best = _best_response(problem, g)
        linear = float(problem.c @ x - problem.ridge @ x**2 / 2)
        quadratic = scale**2 * float(sigma @ q)
        upper, pull = math.inf, g[0]
        if np.isfinite(best).all():
            held = problem.ridge * best
            upper = quadratic + float(((g - held / 2) * best).max(axis=0).sum())
            upper -= scale * float(gamma @ problem.a)
            pull = g[0] - held[0]
        beta = np.where(problem.lower > -np.inf, np.maximum(-pull, 0.0), 0.0)
        delta = np.where(problem.upper < np.inf, np.maximum(pull, 0.0), 0.0)
        point = (sigma, x, scale * gamma, beta, delta, scale**2 * q)
        return Certificate(*point, linear - scale**2 * support, linear - quadratic, upper, diverged)

    found = [at(scale) for scale in _scales(problem, alpha, margins - doubt)]
    return min(found, key=lambda certificate: certificate.gap)


def _best_response(problem: Minimax, g: Array) -> Array:
    """Return the x in the box that maximises g'x − ½ x'Rx."""
    with np.errstate(divide="ignore", invalid="ignore"):
        free = np.where(g == 0, 0.0, g / problem.ridge)
    return np.minimum(np.maximum(free, problem.lower), problem.upper)


def _scales(problem: Minimax, alpha: Array, margins: Array) -> list[float]:
    """Return 1, and the factor on (α, γ) that brings every margin to c, if α stays feasible.

    A hard margin has no finite bound without it, and a very large C has a poor one.
    """
    asked = (problem.c > 0) & (problem.upper > problem.lower)
    if problem.a.any() or not asked.any():
        return [1.0]
    worst = float((margins[asked] / problem.c[asked]).min())
    if not 1e-30 < worst <= 1:
        return [1.0]
    scale = (1 + 1e-15) / worst
    inside = ((scale * alpha <= problem.upper) & (scale * alpha >= problem.lower)).all()
    return [1.0, scale] if inside else [1.0]


def _is_ray(problem: Minimax, alpha: Array, flat: bool) -> bool:
    """Tell whether α has run off along a direction that gains and that nothing resists.

    `flat` says that every q_t is zero to within rounding.
    """
    if not (flat and problem.open_ended.any()):
        return False
    length = abs(alpha).sum()
    held = abs(alpha[~problem.open_ended]).sum() > 1e-9 * length
    balanced = (abs(problem.A @ alpha) <= 1e-9 * (abs(problem.A) @ abs(alpha))).all()
    gains = problem.c @ alpha > 1e-9 * abs(problem.c).max() * length
    return bool(balanced and gains and not held)


def _stop_on_negative_curvature(problem: Minimax, alpha: Array, q: Array) -> None:
    if q.min() >= 0:
        return
    kernels = problem.kernels
    excess = 2 * q + ROUNDING * math.sqrt(kernels.size) * kernels.magnitudes * (alpha @ alpha)
    if excess.min() < 0:
        raise indefinite(kernels.names[int(excess.argmin())])
