"""Our KKT solver takes the same steps as CVXOPT's own, on a general cone program."""

from itertools import count

import numpy as np
import pytest
from scipy import sparse

import ncmk_solvers
from ncmk_solvers import Cone, ConicProblem, Constraint
from ncmk_solvers.backends.cvxopt_kkt import StructuredKKT


def mixed_problem(seed, m=9):
    """Return a strictly feasible, bounded problem with dense and sparse matrices and all cones."""
    rng = np.random.default_rng(seed)

    def block(n):
        halves = rng.normal(size=(m, n, n)) * (rng.random((m, n, n)) < 0.08)
        halves[:2] = rng.normal(size=(2, n, n))
        F = sparse.csc_array((halves + halves.transpose(0, 2, 1)).reshape(m, -1).T)
        return Constraint(f"psd{n}", Cone.PSD, {"x": F}, np.eye(n).ravel())

    rows = [
        block(7),
        Constraint("ball", Cone.NORM, {"x": np.eye(m + 1, m, -1)}, 2 * np.eye(m + 1)[0]),
        Constraint("sum", Cone.ZERO, {"x": np.ones((1, m))}, np.zeros(1)),
        block(3),
        Constraint("box", Cone.NONNEGATIVE, {"x": rng.normal(size=(4, m))}, np.ones(4)),
    ]
    return ConicProblem({"x": m}, {"x": rng.normal(size=m)}, rows)


@pytest.mark.parametrize("seed", range(4))
def test_same_path_as_stock(seed):
    ours, stock = (ncmk_solvers.solve(mixed_problem(seed), s) for s in ("cvxopt", "cvxopt-stock"))
    assert ours.status == stock.status == "optimal"
    assert ours.iterations == stock.iterations
    assert ours.values["x"] == pytest.approx(stock.values["x"], abs=1e-6)


@pytest.mark.parametrize("solver", ["cvxopt", "cvxopt-stock"])
def test_an_unreachable_tolerance_ends_at_the_best_point(solver):
    solution = ncmk_solvers.solve(mixed_problem(0), solver, tol=1e-17)
    assert solution.status == "inaccurate"
    assert solution.iterations < 50
    assert solution.errors.worst < 1e-8


def test_a_breakdown_keeps_the_best_point(monkeypatch):
    factor, calls = StructuredKKT.factor, count()

    def failing(self, W):
        if next(calls) == 5:
            raise ValueError("domain error")
        return factor(self, W)

    monkeypatch.setattr(StructuredKKT, "factor", failing)
    solution = ncmk_solvers.solve(mixed_problem(0))
    assert (solution.status, solution.iterations) == ("inaccurate", 4)
    assert "domain error" in solution.message and solution.errors.worst < 0.1
