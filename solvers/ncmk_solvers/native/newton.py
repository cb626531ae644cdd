"""Newton steps on the weights, over a warm-started SMO.

J(σ), the inner SVM's optimum, has the gradient −q. Where the set F of free variables holds still,
its Hessian is Q'H⁻¹Q, with Q = [G_t α] and H = G(σ) + R, both on F and within the equalities
(Chapelle and Rakotomamonjy, 2008). J has kinks where H is singular, and SMO crawls there too,
so when the steps stall an interior point finishes the job.
"""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..linalg import cholesky, least_squares
from ..memory import require_room
from ..minimax.certificate import Certificate
from ..minimax.definiteness import blame_curvature
from ..minimax.problem import Minimax
from ..minimax.stack import MatrixStack
from ..minimax.weights import LpBall, Simplex
from ..options import Options
from ..registry import NativeBackend
from . import groups, interior_point
from .finish import finish
from .line_search import line_search
from .run import Run
from .svm import Svm
from .working_set import over_working_set

_SAMPLE = 300
"""Variables from which the first weights are learnt, in a problem of more than twice as many."""
_FIRST = 0.1
"""The error to which the first SVM is solved."""
_SHARE = 0.25
"""Later ones are solved to this share of the gap that is due to the weights."""


def solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
    run.begin("newton")
    weights = problem.weights
    require_room(48.0 * len(problem.kernels) ** 2, "newton", ["the simplex for the weights"])
    svm = Svm(problem, run, start.alpha if start else None, crawls=2)
    sigma = weights.project(start.sigma if start else np.ones(len(problem.kernels)))
    if start is None and len(sigma) > 1 and len(problem.c) > 2 * _SAMPLE:
        sigma = _grow(svm, sigma)
    point = svm.solve(sigma, _FIRST if len(sigma) > 1 else run.tol / 2)
    stiffness = 1.0
    while not run.report(point, patience=6) and not svm.stalled:
        imbalance = abs(point.value - point.lower) / (abs(point.value) or 1.0)
        accuracy = max(_SHARE * min(imbalance, 0.3), run.tol / 3)
        if svm.error(point) > 3 * accuracy or imbalance < run.tol / 3:
            point = svm.solve(point.sigma, min(accuracy, svm.error(point) / 2))
        else:
            point, stiffness = _step(svm, point, stiffness, accuracy)
    if run.stop() is None:
        finish(svm, point)


def _grow(svm: Svm, sigma: Array) -> Array:
    """Return the weights after a step for each round in which the SVM still takes in its rows.

    A sample's weights are close to the final ones, and these rounds cost far less than later ones.
    """
    for k in range(len(svm.alpha) // _SAMPLE):
        point = svm.advance(sigma, None if k else _SAMPLE)
        if point.diverged or svm.run.late():
            break
        sigma = _minimise_model(svm, point, _hessian(svm, point))
        if svm.error(point) < 0.6:
            break
    return sigma


def _step(
    svm: Svm, point: Certificate, stiffness: float, accuracy: float
) -> tuple[Certificate, float]:
    """Return the next point, and the factor by which the Hessian seems to fall short."""
    weights = svm.problem.nonnegative_weights
    H = _hessian(svm, point)
    aim = _minimise_model(svm, point, stiffness * H)
    step = aim - point.sigma

    def evaluate(sigma: Array) -> Certificate:
        found = svm.solve(weights.project(sigma), accuracy, least_rounds=1)
        svm.run.offer(found)
        return found

    def descent(at: Certificate) -> float:
        """Return −dJ along the step. On a ball, the path is the step's shadow on the sphere."""
        normal = weights.tangent(at.sigma).E[0, : len(step)]
        return float(at.q @ (step - at.sigma * (normal @ step)))

    end = evaluate(aim)
    if (expected := step @ H @ step) > 0:
        stiffness = float(
            np.clip((point.q - end.q) @ step / expected, max(stiffness / 4, 1.0), 8 * stiffness)
        )
    if descent(end) < -descent(point) and end.gap > point.gap and svm.run.stop() is None:
        end = line_search(evaluate, point, end, descent, share_left=0.6, trials=4)
    return end, stiffness


def _hessian(svm: Svm, point: Certificate) -> Array:
    """Return Q'H⁻¹Q, from as many free variables as cost less than one round of SMO."""
    p, free, sigma = svm.problem, svm.free, point.sigma
    # A little of the identity, in the scale of the gap, keeps flat directions in check.
    damping = np.eye(len(sigma)) * 0.02 * abs(point.value - point.lower)
    most = min(int((15 * len(free) * p.kernels.size) ** (1 / 3)) + 200, svm.largest // 2)
    if len(free) > most:
        free = free[np.linspace(0, len(free) - 1, most).astype(int)]
    if not len(free):
        return damping
    Q = svm.K_v[:, p.rows[free]] * (p.signs[free] / svm.groups.factor[free])
    sums = svm.groups.columns[svm.groups.member[free]].T
    L = cholesky(
        lambda: svm.hessian(sigma, free),
        np.zeros(len(free)),
        partial(blame_curvature, p.kernels, p.rows[free]),
        shift=1e-8,
    )
    solved = lapack.dtrtrs(L, np.vstack([Q, sums]).T, lower=1)[0]
    L_Q, L_sums = solved[:, : len(Q)], solved[:, len(Q) :]
    if L_sums.size:
        L_Q = L_Q - L_sums @ least_squares(L_sums, L_Q)
    return L_Q.T @ L_Q + damping


def _minimise_model(svm: Svm, point: Certificate, H: Array) -> Array:
    """Minimise the quadratic model of J over the tangent of W: itself an SVM-like problem."""
    from .smo import smo

    weights, T = svm.problem.nonnegative_weights, len(H)
    E, e, curvature = weights.tangent(point.sigma)
    H = H + np.eye(T) * (curvature * (point.sigma @ point.q))
    if len(E) == 1:
        # On a ball no weight is zero at the optimum, and none could come back from zero.
        floor = 0.1 * point.sigma if isinstance(weights, LpBall) else np.zeros(T)
        normal = E[0]
        z, score = normal * point.sigma, point.q / normal - point.sigma @ point.q
        eps = 0.02 * abs(point.value - point.lower)
        bounds = (normal * floor, np.full(T, np.inf), np.array([0, T]))
        smo(H / np.outer(normal, normal), z, score, *bounds, eps, 300 * T)
        return weights.project(z / normal)

    n = E.shape[1]
    padded, c = np.zeros((1, n, n)), np.zeros(n)
    padded[0, :T, :T], c[:T] = H, point.q + H @ point.sigma
    model = Minimax(
        MatrixStack(padded, ["H"]),
        Simplex(),
        c=c,
        lower=np.zeros(n),
        upper=np.full(n, 1 + abs(E).sum() + abs(e).sum()),
        A=E,
        a=e,
        ridge=np.zeros(n),
        signs=np.ones(n),
        rows=np.arange(n),
    )
    run = Run(Options(1e-11, verbose=False))
    interior_point.solve(model, run)
    return weights.project(run.best.alpha[:T] if run.best else point.sigma)


BACKEND = NativeBackend(
    name="newton",
    summary="Newton steps on the weights over SMO, with kernels on demand",
    solve=over_working_set(solve),
    refusal=groups.refusal,
)
