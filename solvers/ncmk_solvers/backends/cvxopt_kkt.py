"""A KKT solver for CVXOPT, for LMIs with a few dense and many sparse coefficient matrices.

Each step solves the normal equations with H[i, j] = trace(F_i P F_j P), where P is the inverse
of the scaling matrix. CVXOPT scales every F_i as if it were dense. Here only the dense ones cost
matrix products, and the entries between sparse ones are read off P. On a kernel LMI a step
then costs O(T N³) instead of O(N⁴).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..conic.standard import StandardForm
from ..linalg import equilibrated_solver

_CHUNK = 1 << 21
"""Entries of the table between sparse positions that are held at once."""


class _MatrixBlock:
    """One LMI's share of the normal matrix."""

    def __init__(self, F: sparse.csc_array, order: int) -> None:
        self.F, self.order = F, order
        counts = np.diff(F.indptr)
        self.dense = np.flatnonzero(counts > 4 * order)
        self.sparse = np.flatnonzero((counts > 0) & (counts <= 4 * order))
        entries = F[:, self.sparse].tocsr()
        used = np.flatnonzero(np.diff(entries.indptr))
        used = used[used // order <= used % order]
        self.i, self.j = np.divmod(used, order)
        self.S = sparse.diags_array(np.where(self.i == self.j, 0.5, 1.0)) @ entries[used]

    def add_to(self, H: Array, P: Array) -> None:
        n, i, j = self.order, self.i, self.j
        for column in self.dense:
            F_column = self.F[:, [column]].toarray().reshape(n, n)
            products = self.F.T @ (P @ F_column @ P).ravel()
            H[:, column] += products
            H[column, self.sparse] += products[self.sparse]
        chunk = max(1, _CHUNK // max(len(i), 1))
        for start in range(0, len(i), chunk):
            part = slice(start, start + chunk)
            P_i, P_j = P[:, i[part]], P[:, j[part]]
            table = P_i[i] * P_j[j] + P_j[i] * P_i[j]
            H[np.ix_(self.sparse, self.sparse)] += 2 * (self.S.T @ table) @ self.S[part]


class StructuredKKT:
    """CVXOPT's operator G = −F and its `kktsolver`, for one standard form."""

    def __init__(self, form: StandardForm) -> None:
        self.A = -form.F[: form.zero].toarray()
        self.F = form.F[form.zero :]
        self.form = form
        ends = np.cumsum([0, form.nonnegative, *form.soc, *(n * n for n in form.psd)])
        linear, *spans = map(slice, ends[:-1], ends[1:])
        self.linear = self.F[linear]
        self.cones = [_Cone(self.F[rows]) for rows in spans[: len(form.soc)]]
        matrices = zip(spans[len(form.soc) :], form.psd, strict=True)
        self.blocks = [_MatrixBlock(self.F[rows], n) for rows, n in matrices]

    def multiply(
        self, u: Any, v: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N"
    ) -> None:
        """Set v to alpha G u + beta v, or likewise with G'."""
        product = self.F @ _view(u) if trans == "N" else self.F.T @ mirrored(u, self.form)
        _view(v)[:] = beta * _view(v) - alpha * product

    def factor(self, W: Any) -> Callable[[Any, Any, Any], None]:
        """Factorise the KKT system for the scaling W, and return its in-place solver."""
        from cvxopt import misc

        H = (self.linear.T @ (sparse.diags_array(_view(W["di"]) ** 2) @ self.linear)).toarray()
        for cone, v, beta in zip(self.cones, W["v"], W["beta"], strict=True):
            cone.add_to(H, _view(v), beta)
        for block, rti in zip(self.blocks, map(np.asarray, W["rti"]), strict=True):
            block.add_to(H, rti @ rti.T)
        if not np.isfinite(H).all():
            raise ArithmeticError("the normal matrix is not finite")
        saddle = np.block([[H, self.A.T], [self.A, np.zeros((len(self.A),) * 2)]])
        solve_saddle = equilibrated_solver(saddle, len(H))

        def solve(x: Any, y: Any, z: Any) -> None:
            work = +z
            misc.scale(work, W, trans="T", inverse="I")
            misc.scale(work, W, inverse="I")
            self.multiply(work, x, beta=1.0, trans="T")
            _view(x)[:], _view(y)[:] = np.split(solve_saddle(np.append(x, y)), [len(H)])
            self.multiply(x, z, beta=-1.0)
            misc.scale(z, W, trans="T", inverse="I")

        return solve


class _Cone:
    """One second-order cone's share of the normal matrix."""

    def __init__(self, F: sparse.csc_array) -> None:
        self.columns = np.flatnonzero(np.diff(F.indptr))
        self.F = F[:, self.columns].toarray()

    def add_to(self, H: Array, v: Array, beta: float) -> None:
        # The inverse scaling is J (2 v v'J − I) / beta, and J drops out of the product.
        J_v = np.append(v[0], -v[1:])
        scaled = (np.outer(2 * v, J_v @ self.F) - self.F) / beta
        H[np.ix_(self.columns, self.columns)] += scaled.T @ scaled


def mirrored(z: Any, form: StandardForm) -> Array:
    """Return z with its trailing matrices filled in: CVXOPT keeps only one triangle current."""
    z = np.array(z).ravel()
    end = len(z)
    for n in reversed(form.psd):
        Z = z[end - n * n : end].reshape(n, n)
        np.copyto(Z, Z.T, where=np.tri(n, k=-1, dtype=bool))
        end -= n * n
    return z


def _view(column: Any) -> Array:
    return np.asarray(column)[:, 0]
