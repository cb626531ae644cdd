"""α from β, γ and δ, above all where G(σ) is singular."""

import numpy as np
import pytest
from sklearn.svm import SVC

import ncmk_solvers
from ncmk_models import LpBall, recovery, soft_margin_l1, solve
from ncmk_solvers.minimax.certificate import certify
from ncmk_solvers.minimax.refinement import refinements
from random_models import random_case
from support import blobs, paper_kernels


@pytest.mark.parametrize("kernel", [1, 2], ids=["gaussian", "linear"])
@pytest.mark.parametrize("copies", [0, 10])
def test_both_routes_give_libsvms_function(kernel, copies):
    X, y = blobs(40)
    X, y = np.vstack([X, X[:copies]]), np.append(y, y[:copies])
    K = paper_kernels(X)[kernel]
    model = soft_margin_l1(K, y)
    solution = ncmk_solvers.solve(model.lmi(), "cvxopt", tol=1e-7)
    found = recovery.Multipliers.from_values(model.problem, solution.values)
    svc = SVC(kernel="precomputed", tol=1e-9).fit(K, y)
    for alpha in (
        recovery.alpha_from_multipliers(model.problem, found),
        recovery.alpha_from_dual(solution.duals["lmi"]),
    ):
        assert alpha.min() > -1e-6 and alpha.max() < 1 + 1e-6
        assert abs(alpha @ y) < 1e-3
        assert K @ (alpha * y) - found.gamma == pytest.approx(svc.decision_function(K), abs=2e-3)
    assert solve(model, "cvxopt").cross_check < 1e-3


def test_cross_check_sees_a_wrong_alpha():
    X, y = blobs(20)
    model = soft_margin_l1(paper_kernels(X), y)
    r = solve(model)
    assert recovery.disagreement(model.problem, r.weights, r.alpha, r.alpha[::-1]) > 0.1


def test_refinement_gives_no_credit_for_an_early_stop():
    X, y = blobs(30)
    result = solve(soft_margin_l1(paper_kernels(X), y), "cvxopt", max_iterations=8)
    assert result.status == "iteration_limit"
    assert 1e-6 < result.gap < 1


def test_refinement_stops_when_no_weight_is_left():
    _, case = random_case(30, 18)
    p = soft_margin_l1(case["K"], case["y"], case["C"], weights=LpBall(4 / 3)).problem
    rng = np.random.default_rng(0)
    for _ in range(50):
        start = certify(p, rng.random(len(p.kernels)), rng.random(len(p.c)) ** 8, np.zeros(1))
        assert all(np.isfinite(point.gap) for point in refinements(p, start, 1e-6))
