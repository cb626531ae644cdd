"""Every model, in every form, on every back end. A registry entry is enough to be tested here."""

from functools import cache

import numpy as np
import pytest

from ncmk_models import (
    ConstrainedSimplex,
    FixedTrace,
    LpBall,
    Model,
    hadamard_products,
    hard_margin,
    nu_svm,
    one_class,
    soft_margin_l1,
    soft_margin_l2,
    solve,
    svr,
)
from ncmk_solvers import ConicBackend, Unsupported, list_backends
from support import blobs, paper_kernels

N, TOL = 18, 1e-5
X, y = blobs(N, d=5, seed=3)
K = hadamard_products(paper_kernels(X))
WITH_TEST_ROWS = hadamard_products(paper_kernels(np.vstack([X, blobs(5, d=5)[0]])))
COSTS = np.r_[0.0, np.linspace(0.2, 3, N - 1)]
LIMITS = ConstrainedSimplex(-np.eye(1, 6), [-0.3], [[0, 1, -1, 0, 0, 0]], [0])

MODELS = {
    "hard": hard_margin(K, y),
    "l1": soft_margin_l1(K, y),
    "l2": soft_margin_l2(K, y),
    "per-sample C": soft_margin_l1(K, y, COSTS),
    "nu": nu_svm(K, y, 0.6),
    "one-class": one_class(K, 0.4),
    "svr": svr(K, X[:, 0] * X[:, 1] + y, epsilon=0.2),
    "no bias": Model(K, c=1, signs=y, upper=1),
    "least squares": Model(K, c=y, lower=-np.inf, ridge=0.5, equalities=[(1, 0)]),
    "overlapping sums": Model(K, c=1, signs=y, upper=1, equalities=[(y, 0), (X[:, 0], 0.5)]),
    "constrained": soft_margin_l1(K, y, weights=LIMITS),
    "ball 2": soft_margin_l1(K, y, weights=LpBall(2)),
    "ball 4/3": soft_margin_l2(K, y, weights=LpBall(4 / 3)),
    "trace": soft_margin_l1(K, y, weights=FixedTrace()),
    "trace with test rows": soft_margin_l1(K, y, weights=FixedTrace(kernels=WITH_TEST_ROWS)),
}
ANY_SIGN = {"trace", "trace with test rows"}
BALLS = {"ball 2", "ball 4/3"}
SMO = {"newton", "silp", "simplemkl"}

# Every combination that is not solved: models, forms, back ends (None is all), and why.
# Each must be refused with `Unsupported`.
REFUSED = [
    (ANY_SIGN, {"socp"}, None, "weights of any sign have no cone form"),
    (ANY_SIGN, None, SMO | {"interior-point"}, "our own methods need σ ≥ 0"),
    (None, {"socp"}, {"sdpa", "csdp"}, "these solvers have no second-order cones"),
    ({"overlapping sums"}, None, SMO, "pairs of variables cannot follow overlapping equalities"),
    (BALLS, None, {"silp"}, "a linear programme cannot hold a ball"),
    (BALLS | {"constrained"}, None, {"simplemkl"}, "its reduced gradient needs the plain simplex"),
]
ROUTES = [
    pytest.param(backend, form, id=f"{backend.name}-{form}")
    for backend in list_backends()
    for form in ["lmi", "socp"][: 1 + isinstance(backend, ConicBackend)]
]


@cache
def reference(name):
    return solve(MODELS[name], "cvxopt-stock")


@pytest.mark.parametrize(("backend", "form"), ROUTES)
@pytest.mark.parametrize("name", MODELS)
def test_conformance(name, backend, form, capfd):
    if not (backend.installed and backend.licensed()):
        pytest.skip(f"{backend.name} is not installed or not licensed")
    model, case = MODELS[name], (name, form, backend.name)
    for *sets, _reason in REFUSED:
        if all(among is None or item in among for item, among in zip(case, sets, strict=True)):
            with pytest.raises(Unsupported):
                solve(model, backend.name, form=form)
            return

    r = solve(model, backend.name, form=form, tol=TOL)
    assert capfd.readouterr() == ("", "")
    assert r.status == "optimal"
    assert r.objective == pytest.approx(reference(name).objective, rel=TOL)
    assert r.iterations > 0 and r.timings.solve > 0

    # The multipliers satisfy the LMI, α its constraints, and the two are complementary.
    p = model.problem
    below, above = np.isfinite(p.lower), np.isfinite(p.upper)
    point = {"u": [r.u], "sigma": r.weights, "gamma": np.atleast_1d(r.gamma)}
    point |= {"beta": r.beta[below], "delta": r.delta[above]}
    assert np.linalg.eigvalsh(model.lmi().constraint("lmi").value(point))[0] > -1e-9
    assert (p.lower <= r.alpha).all() and (r.alpha <= p.upper).all()
    assert p.A @ r.alpha == pytest.approx(p.a, abs=1e-10)
    slack = r.beta[below] @ (r.alpha - p.lower)[below] + r.delta[above] @ (p.upper - r.alpha)[above]
    assert 0 <= slack <= TOL * abs(r.objective)
