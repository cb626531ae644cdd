"""Equations (13) to (23): the Lagrangian and the Schur complement, once for every model.

For fixed σ, the inner maximum over α has the Lagrangian

    c'α − ½ α'(G(σ) + R)α + β'(α − lower) + δ'(upper − α) + γ'(Aα − a).

It peaks where (G(σ) + R)α = r, with r = c + β + A'γ − δ. Twice its value there is
r'(G(σ) + R)⁻¹r + 2k, with k = δ'upper − β'lower − γ'a. By the Schur complement, u is at least
that exactly when [G(σ) + R, r; r', u − 2k] is positive semidefinite.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, Matrix
from ncmk_solvers.conic.problem import Cone, ConicProblem, Constraint
from ncmk_solvers.conic.units import Units
from ncmk_solvers.minimax.problem import Minimax


class Multiplier(NamedTuple):
    """A vector of multipliers, and what it adds to r and to k."""

    name: str
    in_r: Matrix
    in_k: Array
    signed: bool


def multipliers(p: Minimax) -> list[Multiplier]:
    """Return β, γ and δ, each with one entry for every finite bound or equality that it prices."""
    identity = sparse.eye_array(len(p.c), format="csc")
    below, above = np.isfinite(p.lower), np.isfinite(p.upper)
    every = [
        Multiplier("beta", identity[:, below], -p.lower[below], signed=False),
        Multiplier("gamma", sparse.csc_array(p.A.T), -p.a, signed=True),
        Multiplier("delta", -identity[:, above], p.upper[above], signed=False),
    ]
    return [multiplier for multiplier in every if len(multiplier.in_k)]


def derive_lmi(p: Minimax, title: str, say: Mapping[str, str]) -> ConicProblem:
    """Return the SDP: minimise u subject to the LMI, σ in W, β ≥ 0 and δ ≥ 0.

    `say` gives the printed name of each part of the declaration.
    """
    n, T = len(p.c), len(p.kernels)
    size = (n + 1) ** 2

    # `border` writes a vector into the last row and column, and `corner` a number at their meet.
    places = np.append(np.arange(n) * (n + 1) + n, n * (n + 1) + np.arange(n))
    border = sparse.csc_array((np.ones(2 * n), (places, np.tile(np.arange(n), 2))), (size, n))
    corner = sparse.csc_array(([1.0], ([size - 1], [0])), (size, 1))

    G = np.zeros((T, n + 1, n + 1))
    K = p.kernels.dense(p.rows)
    G[:, :n, :n] = (K + K.transpose(0, 2, 1)) * np.outer(p.signs / 2, p.signs)
    terms = {"u": corner, "sigma": G.reshape(T, size).T}
    signs = []
    for name, in_r, in_k, signed in multipliers(p):
        terms[name] = border @ in_r - 2 * corner @ sparse.csc_array(in_k[None, :])
        if not signed:
            count, text = len(in_k), f"{_LETTERS[name]} ≥ 0"
            identity = {name: sparse.eye_array(count)}
            signs.append(Constraint(name, Cone.NONNEGATIVE, identity, np.zeros(count), text))
    offset = np.diag(np.append(p.ridge, 0.0)).ravel() + border @ p.c

    return ConicProblem(
        variables={name: M.shape[1] for name, M in terms.items()},
        cost={"u": np.ones(1)},
        constraints=[
            Constraint("lmi", Cone.PSD, terms, offset, _picture(p, say)),
            *p.weights.constraints(T),
            *signs,
        ],
        title=f"{title}: an LMI of order {n + 1}",
        goal="minimise    u",
        legend=[*legend(p), "u is twice the SVM objective"],
    )


def typical_sizes(p: Minimax) -> tuple[float, float]:
    """Guess the size of one α_i and of its share of the objective, from the data alone.

    Both are powers of four, so that dividing by them or their roots rounds nothing. A size
    within a factor of eight of one counts as one.
    """
    curvature = p.weights.support(p.kernels.diagonals.mean(axis=1)) + float(p.ridge.mean())
    slope = float(abs(p.c).mean())
    widest = float(np.maximum(abs(p.lower), abs(p.upper)).max())
    least = p.feasible(np.zeros(len(p.c)))
    assert least is not None
    peak = slope / curvature if curvature > 0 else math.inf
    alpha = max(min(peak, widest), float(abs(least).max()))
    return _rounded(alpha), _rounded(alpha * max(slope, curvature * alpha))


def _rounded(size: float) -> float:
    power = round(math.log(size, 4)) if 1e-100 < size < 1e100 else 0
    return 4.0**power if abs(power) > 1 else 1.0


def lmi_units(p: Minimax) -> Units:
    """Return the units in which the LMI is that of the same model with typical sizes of one."""
    alpha, objective = typical_sizes(p)
    d = math.sqrt(objective) / np.append(np.full(len(p.c), alpha), 1.0)
    prices = {}
    for name, _, in_k, signed in multipliers(p):
        # A far bound would swamp the corner. Its multiplier's unit takes half of the ratio.
        ratio = 1.0 if signed else max(1.0, abs(in_k).max() / alpha)
        prices[name] = objective / alpha / _rounded(math.sqrt(ratio))
    return Units(objective, {"u": objective, **prices}, {"lmi": np.outer(d, d), **prices})


_LETTERS = {"beta": "β", "gamma": "γ", "delta": "δ"}


def legend(p: Minimax) -> list[str]:
    """Return the lines that define G(σ)."""
    names = p.kernels.names
    listed = ", ".join(names[:10]) + (f", … ({len(names)} in all)" if len(names) > 10 else "")
    return ["G(σ) = Σ σ_t G_t, where G_t is K_t with the variables' signs", f"K_t = {listed}"]


def _picture(p: Minimax, say: Mapping[str, str]) -> str:
    below, above = np.isfinite(p.lower), np.isfinite(p.upper)
    G = "G(σ)" + f" + {say['ridge']}" * bool(p.ridge.any())
    r = say["c"] + " + β" * bool(below.any())
    r += f" + {say['A']}γ" * bool(len(p.a)) + " − δ" * bool(above.any())
    k = "u" + f" − 2δ'{say['upper']}" * bool(p.upper[above].any())
    k += f" + 2β'{say['lower']}" * bool(p.lower[below].any()) + f" + 2γ'{say['a']}" * bool(
        p.a.any()
    )
    left, right = max(len(G), len(r) + 3), max(len(r), len(k))
    below_left = f"({r})'"
    return f"⎡ {G:^{left}}   {r:^{right}} ⎤\n⎣ {below_left:^{left}}   {k:^{right}} ⎦ ⪰ 0"
