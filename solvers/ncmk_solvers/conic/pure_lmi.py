"""The reduction of a standard form to LMIs alone, as SDPA and CSDP need, and its inverse."""

import numpy as np
from scipy import linalg, sparse

from ..arrays import Array, Matrix
from ..status import Status
from .standard import RawSolution, StandardForm

_NOISE = 1e-14
"""The share of a number that rounding may leave where it should cancel."""
_DEPENDENT = 1e-11
"""An equality is redundant if no more than this share of it is new."""
_CONTRADICTORY = 1e-9
"""Redundant equalities contradict each other if their right sides differ by this share."""


class PureLMI:
    """Minimise c'y + constant with F y + g in K, where K has no equalities or second-order cones.

    K is `diagonal` inequalities, then symmetric matrices of the given `orders`, stored whole.
    Equalities are solved for some variables, since two opposite inequalities leave no interior.
    A cone ‖x‖ ≤ t becomes the arrow matrix [t, x'; x, tI].

    Attributes
    ----------
    kept : array
        The entries of the original x that y stands for.
    verdict : RawSolution or None
        A proof of infeasibility or unboundedness, if the reduction already gives one.
    """

    def __init__(self, form: StandardForm) -> None:
        p = form.zero
        self.form, self.cones = form, form.F[p:] if p else form.F
        self.diagonal, self.orders = form.nonnegative, [*form.soc, *form.psd]
        self.equalities = _Elimination(form.F[:p], form.g[:p], np.diff(self.cones.indptr))
        self.lift = sparse.block_diag(
            [
                sparse.eye_array(form.nonnegative),
                *map(_arrow, form.soc),
                sparse.eye_array(sum(n * n for n in form.psd)),
            ],
            format="csc",
        )
        origin, basis = self.equalities.origin, self.equalities.basis
        F, c = self.cones @ basis, basis.T @ form.c
        c[abs(c) <= _NOISE * (abs(basis).T @ abs(form.c))] = 0
        F.eliminate_zeros()

        # Both solvers break down on a variable that no cone mentions.
        used = np.diff(F.indptr) > 0
        self.kept, self.basis = self.equalities.free[used], basis[:, used]
        self.c, self.F = c[used], self.lift @ F[:, used]
        self.g = self.lift @ (form.g[p:] + self.cones @ origin)
        self.constant = form.constant + float(form.c @ origin)
        self.added = 0

        self.verdict = None
        if self.equalities.contradiction is not None:
            z = np.append(self.equalities.contradiction, np.zeros(len(form.g) - p))
            said = "The equalities contradict each other."
            self.verdict = RawSolution(Status.INFEASIBLE, None, z, 0, said)
        elif c[~used].any():
            said = "A variable with a cost is in no constraint."
            self.verdict = RawSolution(Status.UNBOUNDED, -(basis @ (c * ~used)), None, 0, said)
        if not used.any():
            self.carry(0.0)

    def carry(self, value: float) -> None:
        """Move `value` out of the constant, into a new last variable with cost 1 and this floor."""
        self.F = sparse.block_array([[None, sparse.eye_array(1)], [self.F, None]], format="csc")
        self.g, self.c = np.append(-value, self.g), np.append(self.c, 1.0)
        self.constant -= value
        self.diagonal += 1
        self.added += 1

    def restore(
        self, claimed: Status, y: Array, Z: Array, iterations: int | None, message: str
    ) -> RawSolution:
        """Map a point of this problem and its multipliers, or a ray of either, back."""
        x = self.basis @ y[: len(self.kept)]
        z = self.lift.T @ Z[self.added :]
        cost = 0 if claimed is Status.INFEASIBLE else self.form.c
        z = np.append(self.equalities.multipliers(cost - self.cones.T @ z), z)
        if claimed is Status.INFEASIBLE:
            return RawSolution(claimed, None, z, iterations, message)
        if claimed is Status.UNBOUNDED:
            return RawSolution(claimed, x, None, iterations, message)
        return RawSolution(claimed, x + self.equalities.origin, z, iterations, message)


class _Elimination:
    """The solutions of E x + e = 0, as x = origin + basis @ x[free], by QR with pivoting.

    An eliminated variable's matrix is added to those of the others in its equalities. So pivots
    lean to variables with few `entries`, at a bounded cost in stability.
    """

    def __init__(self, E: Matrix, e: Array, entries: Array) -> None:
        n = E.shape[1]
        touched = np.flatnonzero(np.diff(E.indptr))
        dense = E[:, touched].toarray()
        # A row whose squares overflow or vanish would pass for a redundant one.
        powers = np.frexp(abs(dense).max(axis=1, initial=0.0))[1]
        lengths = np.ldexp(np.linalg.norm(np.ldexp(dense, -powers[:, None]), axis=1), powers)
        self.scale = 1 / np.where(lengths > 0, lengths, 1)
        fill = 1.0 + entries[touched]
        favour = np.maximum(np.sqrt(fill.min(initial=np.inf) / fill), 0.01)
        Q, R, order = linalg.qr(
            dense * self.scale[:, None] * favour, mode="economic", pivoting=True
        )
        R /= favour[order]
        rank = int(np.cumprod(abs(R.diagonal()) > _DEPENDENT).sum())
        self.Q, self.R = Q[:, :rank], R[:rank, :rank]
        self.pivots, others = np.split(touched[order], [rank])
        self.free = np.setdiff1d(np.arange(n), self.pivots)

        e = self.scale * e
        self.origin = np.zeros(n)
        self.origin[self.pivots] = -linalg.solve_triangular(self.R, self.Q.T @ e)
        rest = e - self.Q @ (self.Q.T @ e)
        consistent = np.linalg.norm(rest) <= _CONTRADICTORY * np.linalg.norm(e)
        rest -= self.Q @ (self.Q.T @ rest)
        self.contradiction = None if consistent else -self.scale * rest

        N = -linalg.solve_triangular(self.R, R[:rank, rank:])
        i, j = np.nonzero(abs(N) > _NOISE * abs(N).max(axis=0, initial=0.0))
        solved = sparse.csc_array((N[i, j], (self.pivots[i], others[j])), shape=(n, n))
        self.basis = (sparse.eye_array(n, format="csc") + solved)[:, self.free]

    def multipliers(self, residual: Array) -> Array:
        """Return λ with E'λ = residual on the eliminated variables."""
        inner = linalg.solve_triangular(self.R, residual[self.pivots], "T", check_finite=False)
        return self.scale * (self.Q @ inner)


def _arrow(n: int) -> Matrix:
    """Return the map from (t, x) to its arrow matrix. Its transpose maps the duals back."""
    rest = np.arange(1, n)
    places = np.concatenate([np.arange(n) * (n + 1), rest, rest * n])
    sources = np.concatenate([np.zeros(n, dtype=int), rest, rest])
    return sparse.csc_array((np.ones(len(places)), (places, sources)), shape=(n * n, n))
