"""Inputs on which kernel-learning and SDP tools commonly go wrong."""

import numpy as np
import pytest

from ncmk_models import hadamard_products, hard_margin, soft_margin_l1, soft_margin_l2, solve
from ncmk_solvers import InvalidInput
from support import blobs, independent_gap, load, paper_kernels, with_products

X, y = blobs(30)
POLY, GAUSS, LINEAR = BASE = paper_kernels(X)
SOLVERS = ["auto", "newton", "cvxopt"]
TWICE = np.r_[0:30, 0:10]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("K", "labels"),
    [(paper_kernels(X[np.r_[0:30, 0]]), np.append(y, -y[0])), ([LINEAR], y)],
    ids=["one row under both labels", "linear"],
)
def test_hard_margin_on_inseparable_data(K, labels, solver):
    result = solve(hard_margin(K, labels), solver)
    assert result.status == "infeasible"
    assert "soft margin" in result.message
    assert not result.alpha.any()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("K", "labels"),
    [
        ([LINEAR], y),
        (paper_kernels(X[TWICE]), y[TWICE]),
        ([GAUSS, GAUSS, LINEAR], y),
        (paper_kernels(np.c_[X, np.ones(30)]), y),
        ([np.zeros((30, 30)), np.ones((30, 30)), GAUSS], y),
    ],
    ids=["linear", "duplicate rows", "same kernel twice", "constant feature", "constant kernels"],
)
def test_degenerate_models_are_certified(K, labels, solver):
    result = solve(soft_margin_l1(K, labels), solver)
    assert result.status == "optimal"
    assert independent_gap(K, labels, result) <= 1e-6


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("factor", "C"), [(1e10, 1), (1e-10, 1), (1, 1e-4), (1, 1e6)])
def test_extreme_scales(factor, C, solver):
    K = [POLY, GAUSS * factor, LINEAR]
    result = solve(soft_margin_l1(K, y, C), solver)
    assert np.isfinite(np.r_[result.alpha, result.weights, result.bias]).all()
    assert result.status == "optimal" or solver == "cvxopt"
    assert (result.status == "optimal") == (result.gap <= 1e-6)
    assert independent_gap(K, y, result, C=C) <= result.gap + 1e-12


@pytest.mark.parametrize(("order", "tol"), [(2, 1e-6), (1, 1e-3)])
def test_raw_heart_without_normalisation(order, tol):
    """Entries reach 1e11, so without the products rounding alone is worth a gap near 1e-4."""
    X, y = load("heart")
    base = paper_kernels(X, gamma=1.0, unit=False)
    result = solve(soft_margin_l1(hadamard_products(base, order), y), tol=tol)
    assert result.status == "optimal"
    assert independent_gap(with_products(base) if order == 2 else base, y, result) <= tol


@pytest.mark.parametrize("solver", ["auto", "newton"])
@pytest.mark.parametrize("seed", range(4))
def test_rows_sorted_by_class_do_not_fool_the_certificate(seed, solver):
    """Their partial sums are large, and a tiny objective magnifies the rounding in each margin."""
    X, y = blobs(300, d=6, seed=seed)
    order = np.argsort(y)
    base, y = paper_kernels(30 * X[order] + 150, gamma=1.0, unit=False), y[order]
    result = solve(soft_margin_l1(hadamard_products(base), y), solver)
    assert result.status == "optimal"
    assert independent_gap(with_products(base).astype(np.longdouble), y, result) <= result.gap


def spoilt(value):
    K = GAUSS.copy()
    K[3, 7] = value
    return K


@pytest.mark.parametrize(
    ("K", "words"),
    [
        (np.tanh(X @ X.T - 1), "K2 is not positive semidefinite"),
        (spoilt(0.9), r"K2 is not symmetric: entry \[3, 7\]"),
        (spoilt(np.nan), r"K2 is not finite: entry \[3, 7\]"),
        (spoilt(np.inf), "K2 is not finite"),
        (GAUSS[:20, :20], r"K2 has shape \(20, 20\); expected \(30, 30\)"),
        (GAUSS[:, :20], r"K2 has shape \(30, 20\)"),
        (np.full((30, 30), "a"), "K2 must be an array of real numbers"),
    ],
)
def test_bad_matrices_are_named(K, words):
    with pytest.raises(InvalidInput, match=words):
        soft_margin_l1([POLY, K], y)


def test_float32_rounding_is_accepted():
    single = X.astype(np.float32)
    rounded = solve(soft_margin_l1(paper_kernels(single), y), tol=1e-5)
    assert rounded.status == "optimal"
    assert rounded.objective == pytest.approx(solve(soft_margin_l1(BASE, y)).objective, rel=1e-4)


def test_negative_curvature_that_sampling_misses_stops_the_solve():
    n = 600
    labels = np.resize([1.0, -1.0], n)
    K = np.eye(n) - 1.2 / n * np.outer(labels, labels)
    with pytest.raises(InvalidInput, match="K1 is not positive semidefinite"):
        solve(soft_margin_l1(K, labels))


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ((y > 0).astype(int), r"must be \+1 and −1"),
        (y > 0, r"must be \+1 and −1"),
        (np.where(y > 0, "a", "b"), r"must be \+1 and −1"),
        (np.ones(30), "Give both"),
        (y[:10], r"expected \(30,\)"),
    ],
)
def test_builders_ask_for_signs(labels, words):
    with pytest.raises(InvalidInput, match=words):
        hard_margin(BASE, labels)


@pytest.mark.parametrize("C", [0, -1, np.nan, np.inf, "big", [1, 2]])
def test_bad_costs(C):
    with pytest.raises(InvalidInput, match="C "):
        soft_margin_l2(BASE, y, C)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("limit", "status"),
    [({"max_iterations": 3}, "iteration_limit"), ({"time_limit": 1e-9}, "time_limit")],
)
def test_early_stops_keep_a_valid_point(limit, status, solver):
    model = soft_margin_l1(BASE, y)
    result, optimum = solve(model, solver, **limit), solve(model).objective
    assert result.status == status
    assert result.lower_bound <= optimum <= result.objective < np.inf
    assert independent_gap(BASE, y, result) > 1e-6


@pytest.mark.parametrize("solver", SOLVERS[:2])
def test_separable_data_is_never_called_infeasible(solver):
    x = np.array([[1.0], [2], [3]])
    assert solve(hard_margin([x @ x.T], [1, 1, -1]), solver).objective == pytest.approx(2)
    x = np.array([[-2.0], [-1], [1], [2], [1e5]])
    result = solve(hard_margin([(1 + x @ x.T) ** 2], [-1, -1, 1, 1, 1]), solver)
    assert (result.status, result.objective) == ("optimal", pytest.approx(0.25))


@pytest.mark.parametrize(
    ("entries", "solver"),
    [([-5, 0, 0], "auto"), ([0.9, 0.9, -0.9], "interior-point")],
    ids=["an outsized entry", "curvature met while solving"],
)
def test_indefinite_on_a_few_rows_of_a_large_kernel(entries, solver):
    K = np.eye(600)
    K[[1, 1, 2], [2, 3, 3]] = K[[2, 3, 3], [1, 1, 2]] = entries
    with pytest.raises(InvalidInput, match="K1 is not positive semidefinite"):
        solve(soft_margin_l1([K, np.ones((600, 600))], np.resize([1, -1], 600), C=10), solver)
