"""The MOSEK back end: on a double of `optimize`, without a licence, and with one."""

import numpy as np
import pytest

import ncmk_models
from ncmk_solvers.conic import solving
from ncmk_solvers.conic.dimacs import cone_violation
from ncmk_solvers.conic.problem import Cone, ConicProblem, Constraint
from ncmk_solvers.conic.standard import StandardForm
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import Options
from support import blobs, independent_gap, paper_kernels

mosek = pytest.importorskip("mosek")

import mosek_double  # noqa: E402
from ncmk_solvers.backends.mosek import BACKEND  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Problem.is_continuous:DeprecationWarning")

N = 25
X, Y = blobs(N)
K = paper_kernels(X)
MODELS = {
    "hard": ncmk_models.hard_margin,
    "l1": ncmk_models.soft_margin_l1,
    "l2": ncmk_models.soft_margin_l2,
}
LICENSED = BACKEND.licensed()


@pytest.fixture
def tasks(monkeypatch):
    """Put the double in place, and collect the tasks that it is given."""
    seen = []

    def optimize(task):
        seen.append(task)
        return mosek_double.optimize(task)

    monkeypatch.setattr(mosek.Task, "optimize", optimize)
    return seen


@pytest.fixture(params=["double", "real"])
def optimizer(request):
    if request.param == "double":
        request.getfixturevalue("tasks")
    elif not LICENSED:
        pytest.skip("needs a MOSEK licence")


def row(name, cone, M, offset):
    return Constraint(name, cone, {"x": np.array(M, float)}, np.array(offset, float))


def ball(name, order, rng):
    """Return I + Σ x[i] S[i] ⪰ 0 for four random symmetric matrices."""
    S = rng.normal(size=(order, order, 4))
    return row(name, Cone.PSD, (S + S.swapaxes(0, 1)).reshape(-1, 4), np.eye(order).ravel())


def mixed_problem():
    """Return a problem whose constraints are all active, and not in the standard order."""
    rng = np.random.default_rng(15)
    constraints = [
        ball("large", 4, rng),
        row("norm", Cone.NORM, np.vstack([np.zeros(4), np.eye(4)]), [0.3, 0, 0, 0, 0]),
        ball("small", 3, rng),
        row("equality", Cone.ZERO, [[1, 1, 1, 1]], [-0.05]),
    ]
    return ConicProblem({"x": 4}, {"x": rng.normal(size=4)}, constraints, constant=2.0)


def disc(cone):
    """Return the unit disc in the first two of three variables, or its square for an LP."""
    if cone is Cone.NORM:
        return row("disc", cone, [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [1, 0, 0])
    if cone is Cone.PSD:
        M = np.zeros((3, 3, 3))
        M[0, 1, 0] = M[1, 0, 0] = M[0, 2, 1] = M[2, 0, 1] = 1
        return row("disc", cone, M.reshape(9, 3), np.eye(3).ravel())
    return row("disc", cone, np.vstack([np.eye(2, 3), -np.eye(2, 3)]), np.ones(4))


def cylinder(cone, first, cost):
    """Minimise cost * x[2] over the disc, with x[0] = first and x[2] ≥ 1."""
    constraints = [
        disc(cone),
        row("equality", Cone.ZERO, [[1, 0, 0]], [-first]),
        row("floor", Cone.NONNEGATIVE, [[0, 0, 1]], [-1]),
    ]
    return StandardForm(ConicProblem({"x": 3}, {"x": np.array([0.0, 0.0, cost])}, constraints))


def violation(task):
    """Return the worst primal or dual violation, or relative gap, by MOSEK's own measure."""
    primal, *rest = task.getsolutioninfo(mosek.soltype.itr)
    dual = rest.pop(5)
    return max(*rest, abs(primal - dual) / abs(primal))


@pytest.mark.parametrize("margin", MODELS)
def test_models_agree_with_the_interior_point(optimizer, margin):
    model = MODELS[margin](K, Y)
    result = ncmk_models.solve(model, "mosek")
    reference = ncmk_models.solve(model, "interior-point")
    assert result.status == result.claimed == "optimal"
    assert result.objective == pytest.approx(reference.objective, rel=2e-6)
    assert result.errors.worst < 1e-6
    assert independent_gap(K, Y, result, margin) < 2e-6


@pytest.mark.parametrize("margin", MODELS)
def test_mosek_gets_the_dual_and_accepts_its_solution(tasks, margin):
    ncmk_models.solve(MODELS[margin](K, Y), "mosek")
    (task,) = tasks
    assert task.getnumcon() <= 2 * N + 5
    assert max(mosek_double.orders(task)) >= N
    assert violation(task) < 1e-7
    mosek_double.optimize(task, off_diagonal=np.sqrt(2))
    assert violation(task) > 1e-2


def test_mixed_cones_agree_with_cvxopt(optimizer):
    found, reference = (solving.solve(mixed_problem(), name) for name in ("mosek", "cvxopt"))
    assert found.status == found.claimed == reference.status == "optimal"
    assert found.errors.worst < 1e-6
    assert found.objective == pytest.approx(reference.objective, abs=1e-6)
    assert found.values["x"] == pytest.approx(reference.values["x"], abs=1e-4)
    for name, dual in reference.duals.items():
        assert abs(dual).max() > 1e-2
        assert found.duals[name] == pytest.approx(dual, abs=1e-3)


def test_mosek_accepts_the_solution_of_mixed_cones(tasks):
    solving.solve(mixed_problem(), "mosek")
    (task,) = tasks
    assert (task.getnumcone(), sorted(mosek_double.orders(task))) == (1, [3, 4])
    assert violation(task) < 1e-7


@pytest.mark.parametrize("cone", [Cone.NONNEGATIVE, Cone.NORM, Cone.PSD])
def test_infeasible_comes_with_a_dual_ray(optimizer, cone):
    form = cylinder(cone, first=2, cost=1)
    raw = BACKEND.solve(form, Options())
    assert raw.claimed == "infeasible"
    assert form.g @ raw.z < 0
    z = raw.z / -(form.g @ raw.z)
    assert abs(form.F.T @ z).max() < 1e-6
    assert cone_violation(form, z) < 1e-6


@pytest.mark.parametrize("cone", [Cone.NONNEGATIVE, Cone.NORM, Cone.PSD])
def test_unbounded_comes_with_a_primal_ray(optimizer, cone):
    form = cylinder(cone, first=0.5, cost=-1)
    raw = BACKEND.solve(form, Options())
    assert raw.claimed == "unbounded"
    assert raw.x / np.linalg.norm(raw.x) == pytest.approx([0, 0, 1], abs=1e-6)


def test_options_reach_the_task(tasks):
    options = Options(1e-10, 0.25, 17, 3, solver_options={"MSK_IPAR_PRESOLVE_USE": 0})
    BACKEND.solve(StandardForm(mixed_problem()), options)
    (task,) = tasks
    assert task.getdouparam(mosek.dparam.optimizer_max_time) == 0.25
    assert task.getintparam(mosek.iparam.intpnt_max_iterations) == 17
    assert task.getintparam(mosek.iparam.num_threads) == 3
    assert task.getintparam(mosek.iparam.presolve_use) == 0
    for method in ("intpnt_co_tol", "intpnt_tol"):
        for measure in ("pfeas", "dfeas", "rel_gap"):
            assert task.getdouparam(getattr(mosek.dparam, f"{method}_{measure}")) == 1e-10


@pytest.mark.parametrize("name", ["MSK_IPAR_NUM_THREADS", "msk_ipar_num_threads"])
def test_solver_options_override_ours(tasks, name):
    solving.solve(mixed_problem(), "mosek", threads=3, solver_options={name: 2})
    assert tasks[0].getintparam(mosek.iparam.num_threads) == 2


@pytest.mark.parametrize(("name", "value"), [("nonsense", 1), ("MSK_IPAR_NUM_THREADS", -4)])
def test_a_bad_solver_option_is_named(name, value):
    with pytest.raises(InvalidInput, match=f"{name}.*solver_options"):
        solving.solve(mixed_problem(), "mosek", solver_options={name: value})


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("trm_max_time", "time_limit"),
        ("trm_max_iterations", "iteration_limit"),
        ("trm_stall", "inaccurate"),
    ],
)
def test_an_early_stop_is_translated(monkeypatch, code, status):
    def optimize(task):
        mosek_double.optimize(task)
        mosek_double.put_status(task, "unknown", "unknown")
        # Only the real optimiser can write a task's information items.
        task.getintinf = {
            mosek.iinfitem.optimize_response: int(getattr(mosek.rescode, code)),
            mosek.iinfitem.intpnt_iter: 7,
        }.get

    monkeypatch.setattr(mosek.Task, "optimize", optimize)
    raw = BACKEND.solve(StandardForm(mixed_problem()), Options())
    assert (raw.claimed, raw.iterations, len(raw.x)) == (status, 7, 4)


def test_every_licence_error_and_no_other_means_unlicensed(monkeypatch):
    def optimize(task):
        raise mosek.Error(code, "its own words")

    monkeypatch.setattr(mosek.Task, "optimize", optimize)
    form = cylinder(Cone.NONNEGATIVE, first=0, cost=1)
    errors = [code for code in mosek.rescode.values if ".err_" in str(code)]
    licence = [code for code in errors if "licens" in str(code) or "flexlm" in str(code)]
    assert mosek.rescode.err_missing_license_file in licence
    for code in {*licence, *(code for code in errors if int(code) < 1060)}:
        raw = BACKEND.solve(form, Options())
        assert raw.claimed == ("unlicensed" if code in licence else "failed"), code
        assert "its own words" in raw.message


@pytest.mark.skipif(LICENSED, reason="needs a machine without a MOSEK licence")
def test_unlicensed_gives_the_remedy_and_prints_nothing(capfd):
    result = ncmk_models.solve(MODELS["l1"](K, Y), "mosek")
    assert result.status == "unlicensed"
    assert "mosek.lic" in result.message and "another solver" in result.message
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("margin", MODELS)
def test_auto_never_picks_mosek(tasks, margin):
    result = ncmk_models.solve(MODELS[margin](K, Y), "auto")
    assert result.status == "optimal" and result.solver != "mosek"
    assert not tasks


@pytest.mark.skipif(not LICENSED, reason="needs a MOSEK licence")
def test_the_real_optimiser_reports_its_iteration_limit():
    result = ncmk_models.solve(MODELS["l1"](K, Y), "mosek", max_iterations=2)
    assert result.status == "iteration_limit" and result.iterations <= 2
