"""A primal-dual interior-point method on the minimax problem itself.

With σ ≥ 0 the LMI's dual matrix has rank one, so the SDP's optimality conditions shrink to

    c − (G(σ) + R)α + β − δ + A'γ = 0,    A α = a,
    −q(α) + E'λ − s = 0,                  E σ = e,

with β ⟂ α − lower, δ ⟂ upper − α and s ⟂ σ. Each of Mehrotra's steps costs one Cholesky
factorisation of order N and a border of order T + 2.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..linalg import cholesky, equilibrated_solver
from ..minimax.certificate import Certificate, bounds, certify
from ..minimax.definiteness import blame_curvature
from ..minimax.problem import Minimax
from ..minimax.stack import MatrixStack
from ..registry import NativeBackend
from .run import Run

_MAX_STEPS = 300
_PATIENCE = 15
"""Steps without a better gap after which the method has stalled."""


class _Step(NamedTuple):
    alpha: Array
    gamma: Array
    lam: Array
    w: Array
    z: Array


def solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
    """Solve to `run.tol`. Interior points gain nothing from a warm start, so `start` is unused."""
    run.begin("interior-point")
    kernels = problem.kernels
    if not isinstance(kernels, MatrixStack):
        kernels = MatrixStack(kernels.dense(), kernels.names)
    path = _Path(replace(problem, kernels=kernels))
    best_gap, idle = np.inf, 0
    interior, spent = None, 1e-12 * (path.w @ path.z)
    for _ in range(_MAX_STEPS if path.n else 0):
        point = path.certificate()
        if interior is None or point.gap <= interior.gap or point.diverged:
            interior = point
        # The gap may sit near 1 for long, so a step is idle only once the products w∘z are spent.
        if point.gap < 0.9 * best_gap:
            best_gap, idle = point.gap, 0
        elif path.w @ path.z < 3e-2 * min(point.gap, 1.0) * abs(point.value):
            idle += 1
        run.step(point.gap)
        if point.diverged or run.stop() or idle > _PATIENCE:
            break
        direction = path.factorise()
        affine = direction(-path.w * path.z)
        # Users want exact zeros in α and σ, so the interior point itself is the last resort.
        # An optimum of zero has no relative gap until the vertex lands on it.
        if point.gap <= max(10 * run.tol, run.tol**0.75) or path.w @ path.z < spent:
            landing = direction(-path.w * path.z - affine.w * affine.z)
            run.offer(certify(problem, *path.vertex(landing), run.tol))
            if run.stop() or (interior.gap <= 1e-4 * run.tol):
                break
        if not path.advance(direction, affine, point.value - point.lower):
            break
    if run.best is None or run.best.gap > run.tol:
        point = interior or path.certificate()
        if not point.diverged:
            point = certify(problem, point.sigma, point.alpha, point.gamma, run.tol)
        run.offer(point)


class _Path:
    """The iterate. Slacks w = (α − lower, upper − α, σ) pair with multipliers z = (β, δ, s)."""

    def __init__(self, problem: Minimax) -> None:
        p = self.problem = problem
        self.T, self.weights = len(p.kernels), p.nonnegative_weights
        self.moving = m = np.flatnonzero(p.upper > p.lower)
        self.n = len(m)
        self.A = p.A[:, m]
        whole = np.array_equal(p.rows[m], np.arange(p.kernels.size))
        self.K = p.kernels.dense(None if whole else p.rows[m]).reshape(self.T, -1)

        # Bound k limits the moving variable `at[k]`, from below if `side[k]` is +1.
        below, above = np.flatnonzero(p.lower[m] > -np.inf), np.flatnonzero(p.upper[m] < np.inf)
        self.at = np.concatenate([below, above])
        self.side = np.repeat([1.0, -1.0], [len(below), len(above)])
        self.edge = np.concatenate([p.lower[m][below], p.upper[m][above]])
        self.k = len(self.at)
        self.starts = 0
        feasible = p.feasible(np.zeros(len(p.c)))
        assert feasible is not None
        curvature = p.kernels.magnitudes.mean() + p.ridge.min()
        self._start(float(3 * abs(p.c).max() / (curvature or 1.0) + abs(feasible).mean()) or 1.0)

    @property
    def sigma(self) -> Array:
        return self.w[self.k :]

    def _start(self, reach: float) -> None:
        """Start at the centre of the weights, with α `reach` inside its bounds."""
        p, m = self.problem, self.moving
        sigma = self.weights.interior(self.T)
        half = (p.upper[m] - p.lower[m]) / 2
        inset = np.minimum(reach, half)
        self.reach = reach
        needed = (p.ridge[m] * reach < abs(p.c).max()) & (reach < half)
        self.can_grow = needed.any() and self.starts < 8
        self.starts += 1
        self.alpha = np.clip(0.0, p.lower, p.upper)
        self.alpha[m] = np.clip(0.0, p.lower[m] + inset, p.upper[m] - inset)
        self.gamma = np.zeros(len(p.a))
        self.w = np.concatenate([self.side * (self.alpha[m][self.at] - self.edge), sigma])
        self._evaluate()
        gradient = p.c[m] - self.G_alpha[m] - p.ridge[m] * self.alpha[m]
        mu = float((abs(gradient) + abs(p.c).max()) @ inset) / max(10 * self.n, 1) or 1.0
        mu_sigma = max(mu, float(sigma[: self.T] @ self.q) / len(sigma))
        self.z = np.repeat([mu, mu_sigma], [self.k, len(sigma)]) / self.w
        E = self.weights.tangent(sigma[: self.T]).E
        wanted = self.z[self.k :].copy()
        wanted[: self.T] += self.q
        self.lam = np.linalg.lstsq((E * sigma).T, wanted * sigma)[0]

    def _evaluate(self) -> None:
        p = self.problem
        self.Q = p.lift(p.kernels.apply(p.coefficients(self.alpha)))
        self.q = self.Q @ self.alpha / 2
        self.G_alpha = self.sigma[: self.T] @ self.Q

    def certificate(self) -> Certificate:
        """Return the iterate's bounds. They only steer: α may not meet the equalities yet."""
        sigma = self.problem.weights.project(self.sigma[: self.T])
        return bounds(self.problem, sigma, self.alpha, self.gamma, self.q, sigma @ self.Q)

    def factorise(self) -> Callable[[Array], _Step]:
        """Factorise the Newton system, and return its solver for a change in the products w∘z."""
        p, m, n, k, T = self.problem, self.moving, self.n, self.k, self.T
        w, z, sigma, signs = self.w, self.z, self.sigma, self.problem.signs[self.moving]
        E, e, curvature = self.weights.tangent(sigma[:T])
        S, Y = len(sigma), len(sigma) + len(p.a)
        ratio = z / w

        diagonal = p.ridge[m] + np.bincount(self.at, ratio[:k], n)
        L = cholesky(
            lambda: (sigma[:T] @ self.K).reshape(n, n),
            diagonal,
            partial(blame_curvature, p.kernels, p.rows[m]),
        )
        B = np.zeros((Y, n))
        B[:T], B[S:] = self.Q[:, m], -self.A
        L_B = lapack.dtrtrs(L, (B * signs).T, lower=1, overwrite_b=1)[0]
        border = np.zeros((Y + len(e), Y + len(e)))
        border[:Y, :Y] = L_B.T @ L_B
        border[Y:, :S], border[:S, Y:] = E, E.T
        np.einsum("ii->i", border)[:S] += ratio[k:] + max(self.lam[0], 0.0) * curvature
        solve_border = equilibrated_solver(border, Y)

        r_alpha = (p.c - self.G_alpha - p.ridge * self.alpha + self.gamma @ p.A)[m]
        r_alpha += np.bincount(self.at, self.side * z[:k], n)
        r_border = np.concatenate([z[k:] - self.lam @ E, p.a - p.A @ self.alpha, e - E @ sigma])
        r_border[:T] += self.q

        def direction(change: Array) -> _Step:
            pull = change / w
            right = r_alpha + np.bincount(self.at, self.side * pull[:k], n)
            tail = r_border.copy()
            tail[:S] += pull[k:]
            L_right = lapack.dtrtrs(L, right * signs, lower=1)[0]
            tail[:Y] += L_right @ L_B
            y = solve_border(tail)
            alpha = signs * lapack.dtrtrs(L, L_right - L_B @ y[:Y], lower=1, trans=1)[0]
            dw = np.concatenate([self.side * alpha[self.at], y[:S]])
            return _Step(alpha, y[S:Y], y[Y:], dw, pull - ratio * dw)

        return direction

    def advance(self, direction: Callable[[Array], _Step], affine: _Step, imbalance: float) -> bool:
        """Take Mehrotra's corrected step, and tell whether there was one to take."""
        w, z = self.w, self.z
        t = min(1.0, self._longest(affine))
        mu = w @ z / len(w)
        if t < 0.003 and self.can_grow:
            # The iterate is far smaller than the solution, as at a large C, and from there the
            # steps would only shrink.
            self._start(1e3 * max(self.reach, abs(self.alpha[self.moving]).mean()))
            return True
        centring = ((w + t * affine.w) @ (z + t * affine.z) / len(w) / mu) ** 3
        # q is not linear in α, so its imbalance between kernels can outlast the products w∘z.
        # Letting them run ahead of it jams the iterate against the boundary.
        target = max(centring * mu, min(0.01 * imbalance / len(w), mu))
        step = direction(target - w * z - min(1.0, 3 * t) * affine.w * affine.z)
        t = min(1.0, 0.99 * self._longest(step))
        if not (t > 1e-12 and abs(step.alpha).max() < 1e100 and (w / z).min() > 1e-200):
            return False
        self.alpha = self.alpha.copy()
        self.alpha[self.moving] += t * step.alpha
        self.gamma = self.gamma + t * step.gamma
        self.lam = self.lam + t * step.lam
        self.w, self.z = w + t * step.w, z + t * step.z
        self._evaluate()
        return True

    def _longest(self, step: _Step) -> float:
        return 1 / max(-(step.w / self.w).min(), -(step.z / self.z).min(), 1e-12)

    def vertex(self, step: _Step) -> tuple[Array, Array, Array]:
        """Return (σ, α, γ) after a full step to w∘z = 0, with the vanishing slacks set to zero."""
        vanishing = step.w / self.w < step.z / self.z
        moved = self.alpha[self.moving] + step.alpha
        bound = vanishing[: self.k]
        moved[self.at[bound]] = self.edge[bound]
        alpha = self.alpha.copy()
        alpha[self.moving] = moved
        sigma = np.where(vanishing, 0.0, self.w + step.w)[self.k : self.k + self.T]
        return sigma, alpha, self.gamma + step.gamma


def _memory(problem: Minimax) -> float:
    return 8.0 * (len(problem.kernels) + 2) * (len(problem.c) ** 2 + 3 * len(problem.kernels))


BACKEND = NativeBackend(
    name="interior-point",
    summary="Mehrotra steps on the minimax problem",
    solve=solve,
    memory=_memory,
)
