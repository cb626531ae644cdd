"""Lanckriet's cone form of any model whose weights are not negative.

Swapping min and max leaves a problem in α alone: maximise c'α − ½ α'Rα − max over σ in W of σ'q,
with q_t ≥ ½ α'G_t α. Each of those is a second-order cone, and σ and γ are multipliers.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ncmk_solvers.arrays import Array, Matrix
from ncmk_solvers.conic.problem import Cone, ConicProblem, Constraint
from ncmk_solvers.conic.units import Units
from ncmk_solvers.minimax.problem import Minimax

from .schur import legend, typical_sizes


def derive_socp(p: Minimax, name: str, say: Mapping[str, str]) -> ConicProblem:
    """Return the cone form, as the minimisation of minus the SVM's objective."""
    n, T = len(p.c), len(p.kernels)
    support = p.nonnegative_weights.support_model(T)
    variables = {"alpha": n, "q": T, **support.variables}
    cost = {"alpha": -p.c, **support.cost}
    goal = f"minimise    {support.goal} − {say['c']}'α"

    k, rows = math.sqrt(n) * typical_sizes(p)[1], []
    for t, K in enumerate(p.kernels.dense()):
        root, text = _root(K)[:, p.rows] * p.signs, f"½ α'G_{t + 1} α ≤ q_{t + 1}"
        rows.append(_parabola(f"kernel {t}", root, k, "q", t, T, text))
    if p.ridge.any():
        variables["r"], cost["r"], goal = 1, np.ones(1), goal + " + r"
        root = sparse.diags_array(np.sqrt(p.ridge))
        rows.append(_parabola("ridge", root, k, "r", 0, 1, f"½ α'({say['ridge']})α ≤ r"))

    identity = sparse.eye_array(n, format="csr")
    below, above = np.isfinite(p.lower), np.isfinite(p.upper)
    floor = say["lower"] if p.lower[below].any() else "0"
    A = say["A"].removesuffix("'") if say["A"].endswith("'") else say["A"] + "'"
    equality = f"{A}α = {say['a'] if p.a.any() else 0}"
    linear = [
        ("gamma", Cone.ZERO, p.A, -p.a, equality),
        ("beta", Cone.NONNEGATIVE, identity[below], -p.lower[below], f"α ≥ {floor}"),
        ("delta", Cone.NONNEGATIVE, -identity[above], p.upper[above], f"α ≤ {say['upper']}"),
    ]
    rows += [Constraint(name, K, {"alpha": M}, g, text) for name, K, M, g, text in linear if len(g)]
    title = f"{name}: {T} second-order cones"
    return ConicProblem(variables, cost, [*rows, *support.constraints], 0.0, title, goal, legend(p))


def socp_units(p: Minimax) -> Units:
    """Return the units of the cone form. All but α and its constraints are in the objective's."""
    alpha, objective = typical_sizes(p)
    linear = dict.fromkeys(("beta", "gamma", "delta"), alpha)
    return Units(objective, {"alpha": alpha}, linear, other=objective)


def _root(K: Array) -> Array:
    """Return L with L'L = K and as many rows as K's rank, by pivoted Cholesky."""
    U, pivots, rank, _ = lapack.dpstrf(K)
    return np.triu(U)[:rank, np.argsort(pivots)]


def _parabola(
    name: str, L: Matrix, k: float, bound: str, at: int, count: int, text: str
) -> Constraint:
    """Return ½‖Lα‖² ≤ q as ‖(q − k, √(2k) Lα)‖ ≤ q + k, where q is `bound`[at].

    Any k > 0 will do, and the cone is best conditioned when k is near q.
    """
    size = L.shape[0] + 2
    terms = {
        "alpha": sparse.vstack([sparse.csr_array((2, L.shape[1])), sparse.csr_array(L)])
        * math.sqrt(2 * k),
        bound: sparse.csc_array(([1.0, 1.0], ([0, 1], [at, at])), (size, count)),
    }
    return Constraint(name, Cone.NORM, terms, np.append([k, -k], np.zeros(size - 2)), text)
