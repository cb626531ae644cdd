"""The derived LMI is the paper's, and every answer is a feasible point of it."""

import numpy as np
import pytest

from ncmk_models import hadamard_products, soft_margin_l1, solve
from ncmk_models.variants import classifier_model
from support import blobs, paper_kernels, with_products

X, y = blobs(12)
BASE = paper_kernels(X)
C = 3.0


@pytest.mark.parametrize("margin", ["hard", "l1", "l2"])
def test_lmi_equals_equations_16_22_and_23(margin):
    rng = np.random.default_rng(0)
    sigma, beta, delta, (gamma, u) = rng.random(6), rng.random(12), rng.random(12), rng.random(2)
    G = np.diag(y) @ np.tensordot(sigma, with_products(BASE), 1) @ np.diag(y)
    r, corner = 1 + beta + gamma * y, u
    if margin == "l1":
        r, corner = r - delta, u - 2 * C * delta.sum()
    if margin == "l2":
        G = G + np.eye(12) / C

    lmi = classifier_model(hadamard_products(BASE), y, margin, C).lmi()
    point = {"u": [u], "sigma": sigma, "beta": beta, "gamma": [gamma], "delta": delta}
    expected = np.block([[G, r[:, None]], [r, corner]])
    assert lmi.constraint("lmi").value(point) == pytest.approx(expected)
    others = [str(row) for row in lmi.constraints[1:]]
    assert others == ["σ ≥ 0", "e'σ = 1", "β ≥ 0"] + ["δ ≥ 0"] * (margin == "l1")
    assert list(lmi.cost) == ["u"]


@pytest.mark.parametrize("solver", ["interior-point", "cvxopt"])
@pytest.mark.parametrize("margin", ["hard", "l1", "l2"])
def test_answer_is_a_feasible_point_of_the_lmi(margin, solver):
    model = classifier_model(hadamard_products(BASE), y, margin, C)
    r = solve(model, solver)
    point = {"u": [r.u], "sigma": r.weights, "beta": r.beta, "gamma": [r.gamma], "delta": r.delta}
    lmi = model.lmi().constraint("lmi")
    assert np.linalg.eigvalsh(lmi.value(point))[0] >= -1e-12
    assert min(r.beta.min(), r.delta.min(), r.weights.min()) >= 0
    assert np.linalg.eigvalsh(lmi.value({**point, "u": [r.u * (1 - 1e-4)]}))[0] < -1e-9


def test_lmi_prints_like_the_paper():
    text = str(soft_margin_l1(hadamard_products(BASE), y).lmi())
    for part in ("minimise    u", "e + β + yγ − δ", "u − 2δ'Ce", "⪰ 0", "K1∘K3", "delta (12)"):
        assert part in text
