"""Agreement with optima from other solvers, and with LIBSVM."""

import numpy as np
import pytest
from sklearn.svm import SVC

from ncmk_models import hadamard_products, soft_margin_l1, solve
from ncmk_models.variants import classifier_model
from support import blobs, independent_gap, load, paper_kernels, standardise, with_products

# Clarabel on the QCQP and SDPA on the LMI agree on these: objective, weights, bias.
OPTIMA = {
    ("heart", "hard"): (38.54373, [0, 0, 0.035, 0.615, 0.350, 0], -0.0650),
    ("heart", "l1"): (26.44359, [0, 0, 0.213, 0, 0.787, 0], -0.0710),
    ("heart", "l2"): (14.96610, [0, 0, 0.234, 0, 0.766, 0], -0.0914),
    ("sonar", "hard"): (27.37779, [0.166, 0, 0.065, 0.113, 0.656, 0], -0.0545),
    ("sonar", "l1"): (26.04683, [0.267, 0, 0.164, 0, 0.570, 0], -0.0235),
    ("sonar", "l2"): (13.75267, [0.274, 0, 0.300, 0, 0.426, 0], -0.0609),
    ("breast_cancer", "hard"): (33.60419, [0, 0, 0, 0.732, 0.268, 0], 0.5058),
    ("breast_cancer", "l1"): (17.11919, [0, 0, 0.262, 0, 0.738, 0], 0.1416),
    ("breast_cancer", "l2"): (9.94642, [0, 0, 0.339, 0, 0.661, 0], 0.1184),
}
SOLVERS = ["interior-point", "newton", "cvxopt"]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("name", "margin"), OPTIMA)
def test_reference_optimum(name, margin, solver):
    X, y = (part[::3] for part in load(name))
    base = paper_kernels(standardise(X))
    result = solve(classifier_model(hadamard_products(base), y, margin, 1.0), solver)
    objective, weights, bias = OPTIMA[name, margin]
    assert result.status == "optimal"
    assert result.objective == pytest.approx(objective, rel=1e-5)
    assert result.weights == pytest.approx(weights, abs=2e-3)
    assert result.bias == pytest.approx(bias, abs=5e-4)
    assert independent_gap(with_products(base), y, result, margin) <= 1e-6


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("kernel", range(3))
def test_one_kernel_matches_libsvm(kernel, solver):
    X, y = blobs(50)
    K = paper_kernels(X)[kernel]
    result = solve(soft_margin_l1(K, y, C=2.0), solver, tol=1e-10 if solver != "cvxopt" else 1e-7)
    svc = SVC(kernel="precomputed", C=2.0, tol=1e-9).fit(K, y)
    assert K @ result.coefficients + result.bias == pytest.approx(
        svc.decision_function(K), abs=1e-4
    )
    assert result.bias == -result.gamma


@pytest.mark.parametrize("seed", range(5))
def test_products_never_raise_the_objective(seed):
    X, y = blobs(seed=seed)
    base = paper_kernels(X)
    linear, pairs, triples = (
        solve(soft_margin_l1(hadamard_products(base, order), y), tol=1e-9) for order in (1, 2, 3)
    )
    assert linear.objective == pytest.approx(
        solve(soft_margin_l1(np.array(base), y)).objective, 1e-5
    )
    assert triples.lower_bound <= pairs.objective
    assert pairs.lower_bound <= linear.objective
