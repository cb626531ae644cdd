"""Factorisations that tolerate the near-singular matrices of kernel methods."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, lstsq

from .arrays import Array


def cholesky(
    form: Callable[[], Array], diagonal: Array, doubt: Callable[[], None], shift: float = 1e-15
) -> Array:
    """Return the lower factor of `form()` + diag(`diagonal`), regularised as little as it needs.

    `form` makes the matrix anew for each attempt, because the factorisation overwrites it.
    `doubt` is called if the matrix needs more of a shift than rounding explains.
    """
    while True:
        H = form()
        view = np.einsum("ii->i", H)
        own = abs(view)
        view += diagonal + shift * (own + shift * (own.max() or 1.0))
        L, info = lapack.dpotrf(H.T, lower=1, overwrite_a=1, clean=0)
        if info == 0 or shift > 1e6:
            if shift > 1e-3:
                doubt()
            return L
        shift *= 30


def equilibrated_solver(M: Array, primal: int) -> Callable[[Array], Array]:
    """Return a solver for the saddle matrix M = [H E'; E 0], where H has order `primal`.

    Rows are scaled to a like size first, and a tiny shift lets equalities be redundant.
    """
    scale = np.ones(len(M))
    own = abs(M.diagonal()[:primal])
    scale[:primal] = np.where(own > 0, own, 1.0) ** -0.5
    rows = abs(M[primal:, :primal] * scale[:primal]).max(axis=1, initial=0.0)
    scale[primal:] = 1 / np.where(rows > 0, rows, 1.0)
    M = M * scale * scale[:, None]
    view = np.einsum("ii->i", M)
    view[:primal] += 1e-15
    view[primal:] -= 1e-15
    lu, pivots, _ = lapack.dgetrf(M.T, overwrite_a=1)
    return lambda right: scale * lapack.dgetrs(lu, pivots, scale * right)[0]


def least_squares(M: Array, right: Array) -> Array:
    """Return the shortest least-squares solution, ignoring directions lost to rounding."""
    return lstsq(M, right, cond=1e-12, lapack_driver="gelsy", check_finite=False)[0]
