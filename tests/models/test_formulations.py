"""The other variants against LIBSVM, the weight sets, and edited PICOS problems."""

import numpy as np
import picos
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC, SVR, NuSVC, OneClassSVM

from ncmk_models import (
    ConstrainedSimplex,
    FixedTrace,
    LpBall,
    Model,
    hadamard_products,
    nu_svm,
    one_class,
    soft_margin_l1,
    soft_margin_l2,
    solve,
    svr,
)
from ncmk_solvers import InvalidInput, ProblemTooLarge
from support import blobs, paper_kernels

X, y = blobs(40)
BASE = paper_kernels(X)
GAUSS = BASE[1]
LIBSVM = {"kernel": "precomputed", "tol": 1e-9}
SOLVERS = pytest.mark.parametrize("solver", ["interior-point", "newton"])


def decisions(result, K=GAUSS):
    return K @ result.coefficients + result.bias


@SOLVERS
def test_regression_matches_libsvm(solver):
    target = np.sin(X[:, 0]) + 5
    ours = solve(svr(GAUSS, target, C=3, epsilon=0.05), solver, tol=1e-10)
    theirs = SVR(C=3, epsilon=0.05, **LIBSVM).fit(GAUSS, target)
    assert decisions(ours) == pytest.approx(theirs.predict(GAUSS), abs=1e-4)


@SOLVERS
def test_one_class_matches_libsvm(solver):
    ours = solve(one_class(GAUSS, nu=0.3), solver, tol=1e-10)
    theirs = OneClassSVM(nu=0.3, **LIBSVM).fit(GAUSS)
    assert decisions(ours) == pytest.approx(theirs.decision_function(GAUSS), abs=1e-4)


@SOLVERS
def test_nu_svm_matches_libsvm(solver):
    ours = solve(nu_svm(GAUSS, y, nu=0.6), solver, tol=1e-10)
    theirs = NuSVC(nu=0.6, **LIBSVM).fit(GAUSS, y)
    assert decisions(ours) / ours.gamma[1] == pytest.approx(
        theirs.decision_function(GAUSS), abs=1e-4
    )


@SOLVERS
def test_per_sample_cost_matches_libsvm(solver):
    C = np.linspace(0.1, 4, 40)
    ours = solve(soft_margin_l1(GAUSS, y, C), solver, tol=1e-10)
    theirs = SVC(**LIBSVM).fit(GAUSS, y, sample_weight=C)
    assert decisions(ours) == pytest.approx(theirs.decision_function(GAUSS), abs=1e-4)


@SOLVERS
@pytest.mark.parametrize("build", [soft_margin_l1, soft_margin_l2])
def test_zero_cost_is_dropping_the_row(build, solver):
    zeroed = solve(build(BASE, y, np.arange(40) >= 10), solver)
    dropped = solve(build([K[10:, 10:] for K in BASE], y[10:]), solver)
    assert not zeroed.alpha[:10].any()
    assert zeroed.objective == pytest.approx(dropped.objective, rel=1e-6)


def libsvm_objective(sigma):
    K = np.tensordot(sigma, BASE, 1)
    svc = SVC(**LIBSVM).fit(K, y)
    v, rows = svc.dual_coef_[0], svc.support_
    return abs(v).sum() - v @ K[np.ix_(rows, rows)] @ v / 2


@pytest.mark.parametrize(
    ("weights", "rules"),
    [
        (LpBall(3), [("ineq", lambda s: 1 - (s**3).sum())]),
        (
            ConstrainedSimplex([[0, 1, 0]], [0.2]),
            [("eq", lambda s: 1 - s.sum()), ("ineq", lambda s: 0.2 - s[1])],
        ),
    ],
)
def test_weight_sets_against_a_general_optimiser_over_libsvm(weights, rules):
    rules = [{"type": kind, "fun": rule} for kind, rule in rules]
    found = minimize(
        libsvm_objective,
        [0.4, 0.2, 0.4],
        bounds=[(0, 1)] * 3,
        constraints=rules,
        options={"eps": 1e-4},
    )
    ours = solve(soft_margin_l1(BASE, y, weights=weights))
    assert ours.objective == pytest.approx(found.fun, rel=1e-4)
    assert ours.weights == pytest.approx(found.x, abs=0.02)


def test_weights_of_any_sign_do_better_and_keep_the_sum_a_kernel():
    K = hadamard_products(BASE)
    result = solve(soft_margin_l1(K, y, weights=FixedTrace()))
    total = np.tensordot(result.weights, list(K), 1)
    assert (result.status, result.solver) == ("optimal", "cvxopt")
    assert result.weights.min() < 0
    assert result.objective < solve(soft_margin_l1(K, y)).lower_bound
    assert total.trace() == pytest.approx(40)
    assert np.linalg.eigvalsh(total)[0] > -1e-10


def test_an_edit_on_the_weights_equals_its_declaration():
    model = soft_margin_l1(BASE, y)
    problem = model.picos()
    room = picos.RealVariable("room", lower=0)
    problem.add_constraint(problem.variables["sigma"][1] + room == 0.2)
    edited = solve(model, edited=problem)
    declared = solve(
        soft_margin_l1(BASE, y, weights=ConstrainedSimplex([[0, 1, 0]], [0.2])), tol=1e-9
    )
    assert edited.status == "optimal"
    assert edited.lower_bound <= declared.objective and declared.lower_bound <= edited.objective
    assert edited.objective > solve(model).objective
    assert edited.alpha == pytest.approx(declared.alpha, abs=0.01)
    assert edited.bias == pytest.approx(declared.bias, abs=0.01)
    assert edited.values["room"] == pytest.approx(0, abs=1e-4)


def test_an_edit_on_the_multipliers_changes_the_constraints_on_alpha():
    model = soft_margin_l1(BASE, y)
    problem = model.picos()
    problem.add_constraint(problem.variables["gamma"] == 0)
    edited, declared = solve(model, edited=problem), solve(Model(BASE, c=1, signs=y, upper=1))
    assert edited.status == "optimal"
    assert edited.objective == pytest.approx(declared.objective, rel=2e-6)
    assert edited.alpha @ y == pytest.approx(declared.alpha @ y, abs=0.01)


def test_an_impossible_edit_says_so():
    model = soft_margin_l1(BASE, y)
    problem = model.picos()
    problem.add_constraint(problem.variables["sigma"][0] >= 2)
    result = solve(model, edited=problem)
    assert result.status == "infeasible" and "edited" in result.message


def test_an_edit_with_small_coefficients_is_not_ignored():
    model = soft_margin_l1(BASE, y)
    problem, free = model.picos(), solve(model).weights
    t = int(free.argmax())
    problem.add_constraint(1e-12 * problem.variables["sigma"][t] <= 1e-12 * free[t] / 2)
    result = solve(model, edited=problem)
    assert result.status != "optimal" or result.weights[t] <= free[t] / 2 + 1e-5


def test_an_edit_of_another_model_is_refused():
    model, maximised = soft_margin_l1(BASE, y), soft_margin_l1(BASE, y).picos()
    maximised.maximize = -maximised.variables["u"]
    others = (soft_margin_l2(BASE, y), soft_margin_l1(GAUSS, y), one_class(GAUSS[:9, :9]))
    for edited in (model.lmi(), maximised, *(other.picos() for other in others)):
        with pytest.raises(InvalidInput, match="this model's picos"):
            solve(model, edited=edited)


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: Model(BASE, c=np.ones(3)), r"shape \(40,\)"),
        (lambda: Model(BASE, c=1, lower=2, upper=1), "lower ≤ upper"),
        (lambda: Model(BASE, c=1, lower=-np.inf), "a bound or a ridge"),
        (lambda: Model(BASE, c=1, upper=1, equalities=[(1, 41)]), "No α meets"),
        (lambda: Model(BASE, c=1, rows=[0, 40]), "from 0 to 39"),
        (lambda: nu_svm(BASE, np.where(np.arange(40) < 4, 1, -1), 0.5), "at most 0.2"),
        (lambda: one_class(BASE, weights=LpBall(0.5)), "at least 1"),
        (lambda: one_class(BASE, weights=ConstrainedSimplex([[1, 1]], [1])), "3 finite columns"),
        (lambda: one_class(BASE, weights=ConstrainedSimplex([[1, 1, 1]], [0.5])), "No weights"),
        (lambda: one_class(BASE, weights=FixedTrace(kernels=BASE[::-1])), "training rows first"),
    ],
)
def test_bad_declarations(declare, words):
    with pytest.raises(InvalidInput, match=words):
        declare()


def test_a_huge_lmi_is_refused_before_it_is_built():
    rows = np.arange(40_000) % 40
    with pytest.raises(ProblemTooLarge, match=r"GB .* Use auto"):
        solve(Model(BASE, c=1, upper=1, rows=rows), "cvxopt")


@pytest.mark.parametrize("solver", ["silp", "simplemkl"])
def test_baselines_record_their_gap(solver):
    result = solve(soft_margin_l1(hadamard_products(BASE), y), solver, tol=1e-4)
    assert [step.iteration for step in result.history] == list(range(1, result.iterations + 1))
    assert result.history[-1].gap <= 1e-4 < result.history[0].gap
