"""Kernels against scikit-learn's, normalisation, and the Hadamard expansion."""

import numpy as np
import pytest
from sklearn.metrics import pairwise

from ncmk_models import hadamard_products
from ncmk_models.kernels import Gaussian, Linear, Polynomial, kernel_matrices
from ncmk_solvers import InvalidInput
from support import blobs, paper_kernels, with_products

X, Z = blobs(15)[0], blobs(7, seed=1)[0]


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (Linear(), pairwise.linear_kernel(X, Z)),
        (Polynomial(), (1 + X @ Z.T) ** 2),
        (Polynomial(3, "auto", 0.5), pairwise.polynomial_kernel(X, Z, 3, coef0=0.5)),
        (Gaussian(), pairwise.rbf_kernel(X, Z)),
        (Gaussian(0.7), pairwise.rbf_kernel(X, Z, 0.7)),
    ],
)
def test_definitions(kernel, expected):
    assert kernel(X, Z) == pytest.approx(expected)


@pytest.mark.parametrize(
    "kernel", [Gaussian(-1), Gaussian("x"), Polynomial(1.5), Polynomial(2, 1, -1)]
)
def test_bad_parameters(kernel):
    with pytest.raises(InvalidInput):
        kernel(X)


def test_normalisations():
    def matrix(how):
        return kernel_matrices([Polynomial()], X, how)["poly2"]

    assert matrix("cosine") == pytest.approx(paper_kernels(X)[0])
    assert matrix("trace").trace() == pytest.approx(15)
    for how in ("variance", "cosine+variance"):
        assert matrix(how).trace() / 15 - matrix(how).mean() == pytest.approx(1)


def test_a_zero_row_stays_finite():
    K = kernel_matrices([Linear()], np.vstack([X, np.zeros(4)]))["linear"]
    assert not K[-1].any()
    assert K.diagonal()[:-1] == pytest.approx(1)


def test_products_and_their_names():
    base = kernel_matrices([Polynomial(), Gaussian(), Linear()], X)
    K = hadamard_products(base)
    assert np.array(list(K)) == pytest.approx(with_products(paper_kernels(X)))
    assert K.names[2:5] == ["linear", "poly2∘gauss", "poly2∘linear"]
    assert hadamard_products(base, 3)[-1] == pytest.approx(np.prod(paper_kernels(X), axis=0))
    assert len(hadamard_products(base, 1)) == 3


def test_absurdly_many_products_are_refused():
    with pytest.raises(InvalidInput, match="Lower the order"):
        hadamard_products([np.eye(2)] * 100, order=6)
