"""The inner SVM for fixed weights, warm-started from one set of weights to the next.

Each round takes the variables that are free, violating or nearest to it, which shrinks the rest
away; forms the weighted kernel on them alone; and runs SMO there. Every K_t v is then brought up
to date from the variables that moved, so the certificate and the gradient in σ cost nothing more.
"""

import math

import numpy as np

from ..arrays import Array
from ..minimax.certificate import Certificate, bounds, relative_gap
from ..minimax.definiteness import blame_curvature
from ..minimax.problem import Minimax
from .groups import find_groups
from .run import Run

_NEWCOMERS = 500
"""Variables at a bound that join the free ones in each round."""
_STEPS_PER_VARIABLE = 100
_PATIENCE = 12
"""Rounds without progress after which SMO has stalled."""


class Svm:
    """α, with the products K_t v that belong to it.

    A solve also counts as stalled once more than `crawls` of its rounds have run out of steps, if
    the free variables are few enough for an interior point to do better.
    """

    def __init__(
        self, problem: Minimax, run: Run, alpha: Array | None = None, crawls: float = math.inf
    ) -> None:
        p = self.problem = problem
        groups = find_groups(p)
        alpha = p.feasible(np.zeros(len(p.c)) if alpha is None else alpha)
        assert groups is not None and alpha is not None
        self.run, self.groups, self.crawls = run, groups, crawls
        self.members = [np.flatnonzero(groups.member == g) for g in range(len(groups.columns))]
        self.to_gamma = -np.linalg.pinv(groups.columns)
        ends = (p.lower * groups.factor, p.upper * groups.factor)
        # Far enough for any solution, and near enough that α cannot overflow along a ray.
        self.low, self.high = np.clip([np.minimum(*ends), np.maximum(*ends)], -1e40, 1e40)
        self.largest = max(int(math.sqrt(run.memory / 2 / 8)), 4 * len(self.members))
        """The order of a matrix that fills half of the memory budget."""
        self.stalled = False
        self._block: tuple[Array, Array, Array] | None = None
        """The last round's weights, variables and matrix, which the next step can often reuse."""
        self.rng = np.random.default_rng(0)
        self.alpha = alpha
        self.K_v = p.kernels.apply(p.coefficients(alpha))

    def certificate(self, sigma: Array, gamma: Array | None = None) -> Certificate:
        """Return the bounds at the current α, and note how each variable wants to move."""
        G_alpha, gamma = self._assess(sigma, gamma)
        q = self.K_v @ self.problem.coefficients(self.alpha) / 2
        return bounds(self.problem, sigma, self.alpha, gamma, q, G_alpha)

    def _assess(self, sigma: Array, gamma: Array | None = None) -> tuple[Array, Array]:
        """Score each variable. Return G(σ)α, and γ, which unless given follows from the scores."""
        p, factor = self.problem, self.groups.factor
        G_alpha = p.lift(sigma @ self.K_v)
        score = (p.c - G_alpha - p.ridge * self.alpha) / factor
        z = factor * self.alpha
        rising, falling = z < self.high, z > self.low
        levels = np.array([_level(score[m], rising[m], falling[m]) for m in self.members])
        levels *= self.groups.columns.any(axis=1)
        if gamma is not None:
            levels = -self.groups.columns @ gamma
        self.score = score - levels[self.groups.member]
        self.rise = np.where(rising, self.score, -np.inf)
        self.fall = np.where(falling, -self.score, -np.inf)
        self.free = np.flatnonzero(rising & falling)
        return G_alpha, self.to_gamma @ levels

    def error(self, point: Certificate) -> float:
        """Return the part of the last certificate's gap that is due to α rather than σ.

        A ridge makes the SVM's own gap quadratic in the error of α, but q stays linear in it.
        """
        z = self.groups.factor[self.free] * self.alpha[self.free]
        linear = abs(self.score[self.free]) @ abs(z)
        return relative_gap(point.value, max(point.upper, point.value + linear))

    def solve(self, sigma: Array, gap: float, least_rounds: int = 0) -> Certificate:
        """Improve α until its error is `gap`, SMO stalls or the run must stop."""
        point = self.certificate(sigma)
        least, idle, crawls = math.inf, 0, 0
        while (now := self.error(point)) > (0 if least_rounds > 0 else gap):
            if point.diverged or self.run.late():
                break
            least_rounds -= 1
            before = point.value
            crawls += not self._round(sigma, self._tolerance(gap / now, gap * abs(point.value)))
            point = self.certificate(sigma)
            gained = point.value - before > worthwhile(now) * abs(point.value)
            least, idle = (min(least, now), 0) if gained or now < 0.7 * least else (least, idle + 1)
            self.stalled = idle > _PATIENCE or (crawls > self.crawls and len(self.free) < 1000)
            if self.stalled:
                break
        return point

    def advance(self, sigma: Array, count: int | None) -> Certificate:
        """Take one rough round, on `count` variables if that is given."""
        self._assess(sigma)
        self._round(sigma, self._tolerance(0.05, math.inf), count)
        return self.certificate(sigma)

    def hessian(self, sigma: Array, chosen: Array) -> Array:
        """Return G(σ) + R on the chosen variables, scaled to the variables z = factor · α."""
        if self._block is not None and self._block[0] is sigma:
            place = np.full(len(self.alpha), -1)
            place[self._block[1]] = np.arange(len(self._block[1]))
            room = math.hypot(len(chosen), len(self._block[1])) <= self.largest
            if room and (place[chosen] >= 0).all():
                return self._block[2].take(place[chosen], axis=0).take(place[chosen], axis=1)
        self._block = None
        p, factor = self.problem, self.groups.factor[chosen]
        Q = p.kernels.combine(sigma, p.rows[chosen])
        if ((scale := p.signs[chosen] / factor) != 1).any():
            Q *= scale
            Q *= scale[:, None]
        np.einsum("ii->i", Q)[:] += p.ridge[chosen] / factor**2
        return Q

    def move_to(self, alpha: Array) -> None:
        """Change α, and the products with it."""
        self.K_v += self.problem.kernels.apply(self.problem.coefficients(alpha - self.alpha))
        self.alpha = alpha

    def choose(self, count: int, eps: float = 0.0) -> Array:
        """Return about `count` variables: the violating, the free, and then those nearest to it."""
        n = len(self.alpha)
        if count >= n:
            return np.arange(n)
        wish = np.maximum(self.rise, self.fall)
        # The worst violators lie close together, and moving only them upsets everything else.
        # A random choice among the violators needs a third of the rounds.
        wish = np.where(wish > eps, eps + self.rng.random(n), wish)
        wish[self.free] += wish[self.free] >= eps
        for side in (self.rise, self.fall):
            wish[[m[side[m].argmax()] for m in self.members]] = np.inf
        return np.sort(np.argpartition(wish, -count)[-count:])

    def _tolerance(self, share: float, allowance: float) -> float:
        """Return the violation at which the error shrinks to `share`, or to `allowance` in all.

        Each free variable adds about its violation times the width of its box.
        """
        violation = max(self.rise.max(), 0.0) + max(self.fall.max(), 0.0)
        eps = 0.4 * min(share, 1.0) * violation
        widths = np.minimum((self.high - self.low)[self.free], 10 * abs(self.alpha).max())
        if widths.sum() > 0:
            eps = min(eps, 2 * allowance / widths.sum())
        return max(eps, 1e-4 * violation)

    def _round(self, sigma: Array, eps: float, count: int | None = None) -> bool:
        """Run SMO on some variables, and tell whether it brought their violation to `eps`."""
        from .smo import smo

        p, groups = self.problem, self.groups
        if count is None:
            restless = int((abs(self.score[self.free]) > eps / 6).sum())
            count = min(len(self.free), 2 * restless) + _NEWCOMERS
            count = len(p.c) if count + _NEWCOMERS >= len(p.c) else count
        chosen = self.choose(min(count, self.largest), eps / 6)
        if len(chosen) == len(p.c):
            # Nothing outside can undo the work, and steps cost far less than another round.
            eps /= 30
        chosen = chosen[np.argsort(groups.member[chosen], kind="stable")]
        # Variables that no equality holds pair with an unbounded one that costs nothing.
        loose = np.flatnonzero(~groups.columns.any(axis=1))
        spare = np.searchsorted(groups.member[chosen], loose)
        chosen = np.insert(chosen, spare, [self.members[g][0] for g in loose])
        Q, factor = self.hessian(sigma, chosen), groups.factor[chosen]
        self._block = (sigma, chosen, Q) if not len(spare) else None
        start = factor * self.alpha[chosen]
        z, score, low, high = start.copy(), self.score[chosen], self.low[chosen], self.high[chosen]
        Q[spare] = Q[:, spare] = score[spare] = 0.0
        low[spare], high[spare] = -np.inf, np.inf

        ends = np.searchsorted(groups.member[chosen], np.arange(len(self.members) + 1))
        allowed, burst = _STEPS_PER_VARIABLE * len(z) + 10_000, 10**8 // len(z)
        while True:
            steps, left, concave = smo(Q, z, score, low, high, ends, eps, min(allowed, burst))
            if concave:
                blame_curvature(p.kernels, p.rows[chosen])
            allowed -= steps
            if left <= eps or allowed <= 0 or self.run.late():
                break
        moved = z != start
        moved[spare] = False
        alpha = self.alpha.copy()
        alpha[chosen[moved]] = z[moved] / factor[moved]
        self.move_to(np.minimum(np.maximum(alpha, p.lower), p.upper))
        return left <= eps


def worthwhile(gap: float) -> float:
    """Return the relative gain that counts as progress: gains shrink with the gap's square."""
    return 1e-3 * min(gap, 1.0) ** 2 + 1e-12


def _level(score: Array, rising: Array, falling: Array) -> float:
    """Return a group's multiplier as LIBSVM does: from its free variables, or else midway."""
    if (free := rising & falling).any():
        return float(score[free].mean())
    ends = [score[rising].max(initial=-np.inf), score[falling].min(initial=np.inf)]
    finite = [end for end in ends if math.isfinite(end)]
    return sum(finite) / max(len(finite), 1)
