"""What every conic back end must do alike, and PICOS problems as input."""

import sys
from dataclasses import replace

import cvxopt.solvers
import numpy as np
import picos
import pytest

import ncmk_models
from ncmk_solvers import (
    Cone,
    ConicBackend,
    ConicProblem,
    Constraint,
    InvalidInput,
    RawSolution,
    Status,
    Unsupported,
    list_backends,
    read_sdpa,
    solve,
    write_sdpa,
)
from ncmk_solvers.backends import cvxopt as cvxopt_backend
from support import blobs, independent_gap, paper_kernels

CONIC = {found.name: found for found in list_backends() if isinstance(found, ConicBackend)}
ITERATIONS = {
    "cvxopt": "maxiters",
    "cvxopt-stock": "maxiters",
    "mosek": "MSK_IPAR_INTPNT_MAX_ITERATIONS",
    "scs": "max_iters",
    "clarabel": "max_iter",
    "qics": "max_iter",
    "smcp": "maxiters",
    "sdpa": "maxIteration",
    "csdp": "maxiter",
}


@pytest.fixture(params=CONIC)
def solver(request):
    if not (CONIC[request.param].installed and CONIC[request.param].licensed()):
        pytest.skip(f"needs {request.param}, installed and licensed")
    return request.param


@pytest.fixture(autouse=True)
def silence(capfd):
    """Every test also checks that nothing reached the file descriptors unasked."""
    yield
    assert capfd.readouterr() == ("", "")


def row(cone, M, offset, name=None):
    terms = {"x": np.array(M, float)}
    return Constraint(name or cone.value, cone, terms, np.array(offset, float))


def program(cost, *rows):
    return ConicProblem({"x": len(cost)}, {"x": np.array(cost, float)}, rows)


def interior(seed=0):
    """Return a problem in every cone, with room around the origin."""
    rng = np.random.default_rng(seed)
    rows = [row(Cone.NORM, np.eye(7, 6, -1), [0.3, *np.zeros(6)])]
    for n in (3, 5, 4):
        S = rng.normal(size=(n, n, 6))
        rows.append(row(Cone.PSD, (S + S.swapaxes(0, 1)).reshape(-1, 6), np.eye(n).ravel(), f"{n}"))
    rows += [row(Cone.ZERO, np.ones((1, 6)), [0.01]), row(Cone.NONNEGATIVE, np.eye(6), [0.1] * 6)]
    return replace(program(rng.normal(size=6), *rows), constant=2.0)


@pytest.mark.parametrize("seed", range(2))
def test_several_blocks_meet_the_optimality_conditions(solver, seed):
    problem = interior(seed)
    found = solve(problem, solver)
    assert found.status == "optimal" and found.iterations > 2
    gradient, bound = np.zeros(6), 2.0
    for constraint in problem.constraints:
        dual = found.duals[constraint.name]
        gradient += constraint.terms["x"].T @ dual.ravel()
        bound -= constraint.offset @ dual.ravel()
        for v in (dual, constraint.value(found.values)):
            if constraint.cone is Cone.PSD:
                assert v == pytest.approx(v.T) and np.linalg.eigvalsh(v)[0] > -1e-6
            elif constraint.cone is Cone.NORM:
                assert v[0] > np.linalg.norm(v[1:]) - 1e-6
            elif constraint.cone is Cone.NONNEGATIVE:
                assert v.min() > -1e-6
    assert gradient == pytest.approx(problem.cost["x"], abs=1e-5)
    assert found.objective == pytest.approx(bound, abs=1e-5)


def test_a_sparse_matrix_gives_its_largest_eigenvalue(solver):
    ring = np.roll(np.diag(np.arange(1.0, 13)), 1, axis=0)
    ring += ring.T
    found = solve(program([1], row(Cone.PSD, np.eye(12).reshape(-1, 1), -ring.ravel())), solver)
    assert found.status == "optimal"
    assert found.objective == pytest.approx(np.linalg.eigvalsh(ring)[-1], rel=2e-6)


def test_a_kernel_lmi_is_optimal_at_the_default_tolerance(solver):
    X, y = blobs(25)
    K = paper_kernels(X)
    result = ncmk_models.solve(ncmk_models.soft_margin_l1(K, y), solver)
    assert result.status == "optimal" and independent_gap(K, y, result) < 2e-6


def test_infeasible_and_unbounded_are_proved(solver):
    above = row(Cone.PSD, np.eye(3).reshape(-1, 1), -np.ones(9))
    found = solve(program([1], above, row(Cone.NONNEGATIVE, [[-1]], [2])), solver)
    assert (found.status, found.objective, found.values) == ("infeasible", np.inf, {})
    found = solve(program([-1], above), solver)
    assert (found.status, found.objective) == ("unbounded", -np.inf)


@pytest.mark.parametrize("claimed", [Status.OPTIMAL, Status.INFEASIBLE, Status.UNBOUNDED])
def test_a_false_claim_is_not_believed(monkeypatch, claimed):
    def lie(form, options):
        return RawSolution(claimed, -form.c, -form.g)

    monkeypatch.setattr(cvxopt_backend, "STRUCTURED", replace(CONIC["cvxopt"], solve=lie))
    assert solve(interior()).status == "inaccurate"


@pytest.mark.parametrize("cone", [Cone.ZERO, Cone.NONNEGATIVE, Cone.PSD])
def test_a_constraint_with_small_coefficients_still_counts(monkeypatch, cone):
    def ignore(form, options):
        z = np.concatenate([[float(each.name == "large")] for each in form.constraints])
        return RawSolution(Status.OPTIMAL, np.ones(1), z)

    monkeypatch.setattr(cvxopt_backend, "STRUCTURED", replace(CONIC["cvxopt"], solve=ignore))
    large, small = row(Cone.NONNEGATIVE, [[1]], [-1], "large"), row(cone, [[1e-9]], [-2e-9])
    found = solve(program([1], large, small))
    assert found.errors.worst < 1e-8
    assert found.status == "inaccurate" and "own scale" in found.message


FLOOR = row(Cone.NONNEGATIVE, np.eye(2), [-1, -1])
DEGENERATE = {
    "no constraints": (program([1, 0]), -np.inf),
    "no cost": (program([0, 0], FLOOR), 0),
    "only equalities": (program([1, 1], row(Cone.ZERO, np.eye(2), [-1, -2])), 3),
    "equal rows": (program([1, 2], FLOOR, row(Cone.ZERO, np.ones((3, 2)), [-3] * 3)), 4),
    "contradiction": (program([1, 2], FLOOR, row(Cone.ZERO, np.ones((2, 2)), [-3, -4])), np.inf),
    "equal columns": (program([1, 1], row(Cone.NONNEGATIVE, [[1, 1]], [-1])), 1),
    "idle variable": (program([1, 0], row(Cone.NONNEGATIVE, [[1, 0]], [-1])), 1),
    "free descent": (program([1, 1], row(Cone.NONNEGATIVE, [[1, 0]], [-1])), -np.inf),
    "zero matrix": (program([1, 1], FLOOR, row(Cone.PSD, np.zeros((9, 2)), np.zeros(9))), 2),
    "huge": (
        program([1e300, 1], row(Cone.PSD, [[1e300, 0], [0, 1], [0, 1], [0, 0]], [0, 0, 0, 1])),
        -0.25,
    ),
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_problem_is_solved_or_given_up(solver, case):
    problem, value = DEGENERATE[case]
    found = solve(problem, solver, time_limit=5)
    if found.status in ("optimal", "infeasible", "unbounded"):
        assert found.objective == pytest.approx(value, abs=1e-5)
    else:
        assert found.message


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (program([]), "needs variables"),
        (program([np.nan, 1], FLOOR), "objective holds NaN"),
        (program([1], row(Cone.NONNEGATIVE, [[np.inf]], [0])), "'nonnegative' holds NaN"),
        (program([1], row(Cone.ZERO, [[1]], [np.nan])), "'zero' holds NaN"),
        (program([1], FLOOR), "needs shape"),
        (program([1, 1], FLOOR, FLOOR), "Rename"),
        (program([1], row(Cone.PSD, np.ones((3, 1)), np.ones(3))), "cannot hold"),
        (program([1], row(Cone.PSD, np.ones((4, 1)), [1, 2, 3, 4])), "not symmetric"),
        (program([1, 1], replace(FLOOR, cone="zero")), "needs a Cone"),
        (program([1, 1], replace(FLOOR, cone=Cone.NORM, norm=0.5)), "norm of at least 1"),
        (program([1, 1], replace(FLOOR, offset=1j * np.ones(2))), "real arrays"),
        (program([1, 1], replace(FLOOR, terms={"x": [[1, 0], [0, 1]]})), "real arrays"),
        (ConicProblem({"x": 2}, {"x": [1, 1]}, [FLOOR]), "real arrays"),
        (ConicProblem({"x": 1}, {}, []), "No variable appears"),
        (picos.Problem(), "needs variables"),
        ("problem", "picos.Problem"),
    ],
)
def test_a_malformed_problem_reaches_no_solver_and_no_file(problem, words, tmp_path):
    with pytest.raises(InvalidInput, match=words):
        solve(problem)
    with pytest.raises(InvalidInput, match=words):
        write_sdpa(problem, tmp_path / "problem.dat-s")


@pytest.mark.parametrize(
    ("p", "status"),
    [(1, "optimal"), (4 / 3, "optimal"), (np.inf, "optimal"), (2.0004, "inaccurate")],
)
def test_a_norm_that_picos_rounds_is_not_optimal(p, status):
    ball = replace(row(Cone.NORM, np.eye(7, 6, -1), np.eye(7)[0]), norm=p)
    found = solve(program([1] * 6, ball))
    assert found.status == status
    assert (found.objective == pytest.approx(-(6 ** (1 - 1 / p)), rel=2e-6)) is (p != 2.0004)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_an_equality_of_any_size_reaches_the_file(size, tmp_path):
    problem = program([1, 1], FLOOR, row(Cone.ZERO, [[size, 0]], [-2 * size]))
    write_sdpa(problem, path := tmp_path / "problem.dat-s")
    assert solve(read_sdpa(path)).objective == pytest.approx(3)


def test_limits_stop_the_solve(solver):
    found = solve(interior(), solver, max_iterations=np.int64(2), threads=1)
    assert (found.status, found.iterations) == ("iteration_limit", 2)
    assert solve(interior(), solver, time_limit=1e-6).status == "time_limit"


def test_a_limit_past_every_machine_integer_is_no_limit(solver):
    assert solve(interior(), solver, max_iterations=10**30).status == "optimal"


def test_solver_options_override_ours_and_do_not_last(solver):
    own = {ITERATIONS[solver]: 3}
    assert solve(interior(), solver, max_iterations=50, solver_options=own).iterations == 3
    assert solve(interior(), solver).status == "optimal"
    assert not cvxopt.solvers.options


def test_a_bad_solver_option_is_an_error(solver):
    with pytest.raises(InvalidInput, match="nonsense"):
        solve(interior(), solver, solver_options={"nonsense": 1})
    with pytest.raises(InvalidInput):
        solve(interior(), solver, solver_options={ITERATIONS[solver]: "many"})


def test_verbose_prints(solver, capfd):
    solve(interior(), solver, verbose=True)
    sys.stdout.flush()
    assert len(capfd.readouterr().out.splitlines()) > 5


def named(problem, **constraints):
    for name, constraint in constraints.items():
        constraint.name = name
        problem.add_constraint(constraint)


def test_a_picos_problem_keeps_its_sense_shapes_and_names(solver):
    C = np.array([[1.0, 2, 0], [2, 0, 1], [0, 1, 1]])
    X, x = picos.SymmetricVariable("X", 3), picos.RealVariable("x", 3, upper=[np.inf, np.inf, 0.5])
    u, w = picos.RealVariable("u"), picos.RealVariable("w", 2)
    problem = picos.Problem(dualize=True)
    problem.maximize = (X | C) + picos.sum(x) + u + picos.sum(w) - u**2 + 7
    named(problem, cone=X >> 0, trace=picos.trace(X) == 1, ball=abs(x[:2]) <= 2, size=abs(u) <= 3)
    named(problem, cube=picos.Norm(w, 3) <= 1, square=abs(w) ** 2 + u**2 + u <= 9)
    found = solve(problem, solver)
    values, vectors = np.linalg.eigh(C)
    assert found.status == "optimal"
    assert found.objective == pytest.approx(values[-1] + 8**0.5 + 7.75 + 2 ** (2 / 3), abs=2e-5)
    assert found.values.keys() == {"X", "x", "u", "w"}
    assert found.values["X"] == pytest.approx(np.outer(vectors[:, -1], vectors[:, -1]), abs=1e-3)
    assert found.duals["cone"] == pytest.approx(values[-1] * np.eye(3) - C, abs=1e-3)
    assert found.duals["upper bound of x"] == pytest.approx([1], abs=1e-4)
    assert {"trace", "ball", "size", "square", "cube[0]"} <= found.duals.keys()
    assert not X.valued and len(problem.constraints) == 6 and problem.options.ad_hoc_solver is None


def test_a_hermitian_matrix_keeps_its_imaginary_part():
    C, X = np.array([[1, 2j], [-2j, 0]]), picos.HermitianVariable("X", 2)
    problem = picos.Problem()
    problem.minimize = (X | C).real
    problem += [X >> 0, picos.trace(X).real == 1]
    found = solve(problem)
    assert found.objective == pytest.approx(np.linalg.eigvalsh(C)[0], abs=1e-5)
    assert np.trace(found.values["X"] @ C) == pytest.approx(found.objective)


def test_picos_problems_outside_our_cones_are_refused():
    x = picos.RealVariable("x")
    for constraint in (picos.exp(x) <= 2, x**2 >= 1, picos.IntegerVariable("n") >= x):
        problem = picos.Problem()
        problem += constraint
        with pytest.raises(Unsupported):
            solve(problem)
