"""Other people's programs, called as their own users would call them."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ncmk_models import Model
from ncmk_solvers.arrays import Array

_CVXPY = {
    "sdpa": ("SDPA", ("epsilonStar", "epsilonDash")),
    "cvxopt-stock": ("CVXOPT", ("abstol", "reltol", "feastol")),
    "scs": ("SCS", ("eps_abs", "eps_rel")),
    "clarabel": ("CLARABEL", ("tol_gap_abs", "tol_gap_rel", "tol_feas")),
}
"""Each back end's name in CVXPY, and the names of its tolerances."""


def cvxpy_lmi(model: Model, solver: str, tol: float) -> float:
    """Write the paper's (22) in CVXPY, solve it to `tol`, and return u/2."""
    import cvxpy

    cp: Any = cvxpy
    p = model.problem
    y, n = p.signs, len(p.signs)
    sigma = cp.Variable(len(p.kernels), nonneg=True)
    beta, delta = cp.Variable(n, nonneg=True), cp.Variable(n, nonneg=True)
    gamma, u = cp.Variable(), cp.Variable()
    G = sum(sigma[t] * (K * np.outer(y, y)) for t, K in enumerate(p.kernels.dense()))
    r = cp.reshape(1 + beta + gamma * y - delta, (n, 1), order="F")
    corner = cp.reshape(u - 2 * p.upper @ delta, (1, 1), order="F")
    rules = [cp.bmat([[G, r], [r.T, corner]]) >> 0, cp.sum(sigma) == 1]
    name, tolerances = _CVXPY[solver]
    with warnings.catch_warnings(action="ignore"):
        return cp.Problem(cp.Minimize(u), rules).solve(name, **dict.fromkeys(tolerances, tol)) / 2


def easy_mkl(kernels: Sequence[Array], y: Array) -> None:
    """Fit MKLpy's EasyMKL, with its default SVM on the combined kernel."""
    import torch
    from MKLpy.algorithms import EasyMKL

    EasyMKL().fit([torch.from_numpy(K) for K in kernels], torch.from_numpy(y))
