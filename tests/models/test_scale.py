"""Kernels on demand, the working set and the Newton solver, against plain numpy and LIBSVM."""

import _thread
import io
import pickle
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from ncmk_models import (
    ConstrainedSimplex,
    LpBall,
    NCMKClassifier,
    hadamard_products,
    one_class,
    soft_margin_l1,
    soft_margin_l2,
    solve,
    svr,
)
from ncmk_models.hadamard import Products, all_terms
from ncmk_models.kernels import Gaussian, Linear, Polynomial
from ncmk_models.kernels.bank import Bank
from ncmk_solvers.native import interior_point, run
from ncmk_solvers.threads import own_threads
from support import blobs, independent_gap, paper_kernels, with_products

X, y = blobs(900)
BASE = paper_kernels(X)
PAPER = [Polynomial(), Gaussian(), Linear()]


@pytest.mark.parametrize("source", ["features", "matrices"])
def test_tiles_equal_the_definitions(source):
    kernels = [Polynomial(3), Gaussian(40.0), Linear()]
    plain = [(1 + X @ X.T) ** 3, paper_kernels(X, 40.0)[1], X @ X.T]
    grams = Bank.fit(kernels, X, None, False, None, None)[1]
    K = Products(grams, all_terms(3, 3)) if source == "features" else hadamard_products(plain, 3)
    expected = np.array([*with_products(plain), np.prod(plain, axis=0)])
    rng = np.random.default_rng(0)
    v, sigma, rows = rng.normal(size=900) * (y > 0), rng.random(7), rng.integers(900, size=700)
    part = expected[:, rows][:, :, rows]
    with own_threads(2):
        np.testing.assert_allclose(K.apply(v), expected @ v, rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose(K.dense(rows), part, rtol=1e-10, atol=1e-12)
        np.testing.assert_allclose(K.combine(sigma, rows), np.tensordot(sigma, part, 1), rtol=1e-9)


@pytest.mark.parametrize("solver", ["auto", "newton"])
@pytest.mark.parametrize(("M", "order"), [(20, 2), (8, 3), (90, 1)])
def test_working_set_certificate_covers_every_kernel(M, order, solver):
    rng = np.random.default_rng(M)
    base = [paper_kernels(X[:60] @ rng.normal(size=(4, 2)))[m % 3] for m in range(M)]
    K = hadamard_products(base, order)
    result = solve(soft_margin_l1(K, y[:60]), solver)
    every = [np.prod([base[m] for m in term if m >= 0], axis=0) for term in K.terms]
    assert result.status == "optimal"
    assert independent_gap(every, y[:60], result) <= 1e-6


@pytest.mark.parametrize(
    ("K", "C", "tol"),
    [(with_products(BASE), 1, 1e-8), (with_products(BASE), 1e4, 1e-6), (BASE[::2], 1e3, 1e-8)],
    ids=["tight", "large C", "low rank"],
)
def test_newton_converges(K, C, tol):
    result = solve(soft_margin_l1(K, y, C), "newton", tol=tol)
    assert result.status == "optimal"
    assert independent_gap(K, y, result, C=C) <= tol


@pytest.mark.parametrize(
    "model",
    [
        soft_margin_l2(BASE, y),
        one_class(BASE, 0.3),
        soft_margin_l1(BASE, y, weights=LpBall(1.5)),
        svr([K[:400, :400] for K in BASE], X[:400, 0] ** 2),
    ],
    ids=repr,
)
def test_newton_alone_agrees_with_the_interior_point(model):
    result = solve(model, tol=1e-5)
    assert (result.status, result.solver) == ("optimal", "newton")
    assert result.objective == pytest.approx(solve(model, "interior-point").objective, rel=2e-5)


@pytest.mark.parametrize("megabytes", [1e-4, 0.5])
def test_a_tiny_cache_still_certifies(megabytes):
    K, options = with_products(BASE), {"cache_size": megabytes}
    result = solve(soft_margin_l1(K, y), tol=1e-2, solver_options=options)
    assert result.status == "optimal" and independent_gap(K, y, result) <= 1e-2


@pytest.mark.parametrize("stale", [False, True])
def test_a_solvers_own_certificate_is_not_believed(stale, monkeypatch):
    def boast(problem, run, start):
        other = replace(problem, c=2 * problem.c)
        interior_point.solve(other, run)
        if stale:
            run.best = replace(run.best, source=None)
        assert run.best.gap <= run.tol

    monkeypatch.setattr(interior_point, "BACKEND", replace(interior_point.BACKEND, solve=boast))
    result = solve(soft_margin_l1([K[:50, :50] for K in BASE], y[:50]), "interior-point")
    assert result.status == "inaccurate" and result.gap > 1e-2


def test_sparse_constraints_on_the_weights():
    limits = ConstrainedSimplex(sparse.eye_array(6), [0.3] * 6)
    result = solve(soft_margin_l1(hadamard_products(BASE), y, weights=limits), tol=1e-4)
    assert result.status == "optimal" and result.weights.max() == pytest.approx(0.3)


def test_low_rank_hand_over_on_part_of_a_large_problem():
    X, y = blobs(2500)
    K = paper_kernels(X)[::2]
    result = solve(soft_margin_l1(K, y, 1e3), tol=1e-7)
    assert (result.status, result.solver) == ("optimal", "newton + interior-point")
    assert independent_gap(K, y, result, C=1e3) <= 1e-7


def test_memory_stays_below_one_matrix_and_the_answer_is_libsvms():
    X, y = blobs(5000)
    clf = NCMKClassifier([Gaussian(0.25)], standardize=False, tol=1e-6, cache_size=30)
    clf.fit(X[:400], y[:400])
    tracemalloc.start()
    found = clf.fit(X, y).decision_function(X[:500])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6 < 8 * 5000**2
    assert found == pytest.approx(
        SVC(gamma=0.25, tol=1e-6).fit(X, y).decision_function(X[:500]), abs=0.01
    )


@pytest.mark.parametrize("width", [20, 3000])
def test_sparse_input_gives_the_dense_model(width):
    S = sparse.random_array((400, width), density=8 / width, rng=0, format="csr")
    labels = S @ np.sin(np.arange(width)) > 0
    fits = [NCMKClassifier(PAPER, tol=1e-9).fit(rows, labels) for rows in (S, S.toarray())]
    expected = fits[1].decision_function(S[:50].toarray() / 2)
    for fit, rows in [(0, S[:50]), (0, S[:50].toarray()), (1, S[:50])]:
        assert fits[fit].decision_function(rows / 2) == pytest.approx(expected, abs=1e-4)
    assert sparse.issparse(fits[0]._bank.samples[0])


def test_gaussian_far_from_the_origin():
    assert Gaussian()(X[:20] + 1e9) == pytest.approx(BASE[1][:20, :20], abs=1e-6)


def test_a_small_fit_needs_no_compiler():
    script = (
        "import sys, numpy as np, ncmk_models as n; X = np.random.default_rng(0).random((300, 5));"
        "n.NCMKClassifier().fit(X, X[:, 0] > X[:, 1]).predict(X); n.NCMKOneClass().fit(X);"
        "n.NCMKRegressor().fit(X, X[:, 0] ** 2).predict(X); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_users_thread_setting_comes_back():
    with threadpool_limits(2):
        before = threadpool_info()
        solve(soft_margin_l1(BASE, y), tol=1e-2)
        assert threadpool_info() == before


def test_progress_shows_in_a_terminal_or_when_asked(monkeypatch):
    monkeypatch.setattr(run, "_QUIET", 0.0)
    monkeypatch.setattr(run, "_REFRESH", 0.0)
    for terminal, verbose, shown in [
        (True, None, True),
        (True, False, False),
        (False, None, False),
        (False, True, True),
    ]:
        screen = io.StringIO()
        screen.isatty = lambda terminal=terminal: terminal
        monkeypatch.setattr(sys, "stderr", screen)
        solve(soft_margin_l1(BASE, y), tol=1e-2, verbose=verbose)
        assert ("newton: iteration" in screen.getvalue()) == shown


def test_ctrl_c_ends_a_long_solve():
    X, y = blobs(60_000)
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        NCMKClassifier(PAPER, C=100).fit(X, y)


def test_a_solved_model_survives_pickling(tmp_path):
    model = soft_margin_l1(hadamard_products([K[:400, :400] for K in BASE]), y[:400])
    expected = solve(model).objective
    (tmp_path / "m").write_bytes(pickle.dumps(model))
    script = (
        "import pickle, ncmk_models as n; print(n.solve(pickle.load(open('m', 'rb'))).objective)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert float(done.stdout) == pytest.approx(expected)


def test_rows_are_checked_before_the_compiled_loop():
    K = hadamard_products(BASE)
    assert K.dense(np.array([-1, 0]))[1] == pytest.approx(BASE[1][np.ix_([-1, 0], [-1, 0])])
    with pytest.raises(IndexError):
        K.dense(np.array([900]))


def test_sparse_columns_far_from_zero():
    rows = np.c_[X[:50] * (X[:50] > 0), np.full(50, 1e9), 1.7e9 + np.arange(50)]
    dense, thin = (
        NCMKClassifier().fit(A, y[:50]).decision_function(A) for A in (rows, sparse.csr_array(rows))
    )
    assert thin == pytest.approx(dense, abs=1e-5)
