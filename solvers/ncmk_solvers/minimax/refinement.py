"""Newton steps on the complementarity conditions, from a point that is nearly optimal.

A conic solver's variables are only as accurate as the square root of its gap, while the
certificate is linear in their errors. These steps recover the lost digits, and leave exact zeros.
"""

from collections.abc import Iterator

import numpy as np

from ..linalg import least_squares
from .certificate import Certificate, certify
from .problem import Minimax


def refinements(
    p: Minimax, point: Certificate, tol: float, steps: int = 6
) -> Iterator[Certificate]:
    """Yield the certified point after each step of a primal-dual active-set method."""
    T, weights = len(p.kernels), p.nonnegative_weights
    sigma, alpha, gamma = weights.with_slack(point.sigma), point.alpha, point.gamma
    for _ in range(steps):
        H = p.hessian(sigma[:T])
        h = np.maximum(H.diagonal(), 1e-12 * (H.diagonal().max() or 1.0))
        aim = alpha + (p.c - H @ alpha + gamma @ p.A) / h
        free = (aim > p.lower) & (aim < p.upper)
        alpha = np.where(free, alpha, np.clip(aim, p.lower, p.upper))

        Q = np.zeros((len(sigma), len(alpha)))
        Q[:T] = p.lift(p.kernels.apply(p.coefficients(alpha)))
        q = Q @ alpha / 2
        E, e, curvature = weights.tangent(sigma[:T])
        lam = least_squares((E * sigma).T, q * sigma)
        kept = sigma * (sigma @ q) > lam @ E - q
        sigma = np.where(kept, sigma, 0.0)

        # Unknowns: the free α, γ, the kept σ and λ.
        A, B, F = p.A[:, free], Q[kept][:, free], E[:, kept]
        bend = np.diag(-(lam[0] * curvature * np.ones(len(sigma)))[kept])
        k, m, r = len(A), len(B), len(F)
        M = np.block(
            [
                [H[np.ix_(free, free)], -A.T, B.T, np.zeros((free.sum(), r))],
                [-A, np.zeros((k, k + m + r))],
                [B, np.zeros((m, k)), bend, -F.T],
                [np.zeros((r, free.sum() + k)), -F, np.zeros((r, r))],
            ]
        )
        gradient = p.c - sigma @ Q - p.ridge * alpha + gamma @ p.A
        right = np.r_[gradient[free], p.A @ alpha - p.a, (lam @ E - q)[kept], E @ sigma - e]
        size = np.sqrt(abs(M).max(axis=1))
        size[size == 0] = 1.0
        step = least_squares(M / size / size[:, None], right / size) / size
        d_alpha, d_gamma, d_sigma, _ = np.split(step, np.cumsum([free.sum(), k, m]))
        alpha[free] += d_alpha
        sigma[kept] += d_sigma
        gamma = gamma + d_gamma
        if not (abs(step).max() < 1e50 and sigma[:T].max() > 0):
            return
        yield certify(p, sigma[:T], alpha, gamma, tol)
