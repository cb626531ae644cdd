import re
import shutil
import subprocess

import numpy as np
import pytest

import ncmk_models
from ncmk_models.cli.export import export
from ncmk_solvers import Cone, ConicProblem, Constraint, InvalidInput, list_backends, solve
from ncmk_solvers.backends import csdp_child
from support import blobs, paper_kernels, with_products


@pytest.fixture(params=["sdpa", "csdp"])
def solver(request):
    if not any(each.name == request.param and each.installed for each in list_backends()):
        pytest.skip(f"needs {request.param}")
    return request.param


def problem(c, *rows):
    constraints = [
        Constraint(f"row {i}", cone, {"x": np.array(F, float)}, np.array(g, float))
        for i, (cone, F, g) in enumerate(rows)
    ]
    return ConicProblem({"x": len(c)}, {"x": np.array(c, float)}, constraints)


def planted(seed):
    """Return a problem with every cone and a redundant equality, and its known optimum."""
    rng = np.random.default_rng(seed)
    x, E = rng.normal(size=7), rng.normal(size=(2, 7)) * (rng.random((2, 7)) < 0.7)
    S, Q = rng.normal(size=(4, 4, 7)), np.linalg.qr(rng.normal(size=(4, 4)))[0]
    U, V = Q[:, :2], Q[:, 2:]
    parts = [
        (Cone.ZERO, np.vstack([E, E.sum(axis=0)]), np.zeros(3), rng.normal(size=3)),
        (Cone.NONNEGATIVE, rng.normal(size=(3, 7)), [0, 1, 2], [1, 0, 0]),
        (Cone.NORM, rng.normal(size=(3, 7)), [5, 3, 4], [1, -0.6, -0.8]),
        (Cone.PSD, (S + S.swapaxes(0, 1)).reshape(16, 7), (U @ U.T).ravel(), (V @ V.T).ravel()),
    ]
    c = sum(F.T @ z for _, F, _, z in parts)
    return problem(c, *((cone, F, slack - F @ x) for cone, F, slack, _ in parts)), c @ x


def kernel_model(n=40, build=ncmk_models.soft_margin_l1):
    X, y = blobs(n)
    return build(with_products(paper_kernels(X)), y)


@pytest.mark.parametrize("seed", range(6))
def test_planted_optimum(solver, seed):
    conic, optimum = planted(seed)
    found = solve(conic, solver)
    assert found.status == "optimal" and found.iterations > 0
    assert found.objective == pytest.approx(optimum, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    ("status", "c", "rows"),
    [
        ("infeasible", [1, 1], [(Cone.ZERO, [[1, 1], [2, 2]], [1, 3])]),
        ("infeasible", [1, 0], [(Cone.ZERO, [[1, 1]], [1]), (Cone.NONNEGATIVE, np.eye(2), [0, 0])]),
        ("infeasible", [1], [(Cone.ZERO, [[1]], [1]), (Cone.NONNEGATIVE, [[1]], [0])]),
        ("unbounded", [1, 0], [(Cone.ZERO, [[1, 1]], [1])]),
        ("unbounded", [1, 0], [(Cone.ZERO, [[1, 1]], [1]), (Cone.NONNEGATIVE, [[0, 1]], [0])]),
        ("optimal", [1, 1], [(Cone.ZERO, [[1, 1]], [1])]),
        ("optimal", [1, 0], [(Cone.NONNEGATIVE, [[1, 0]], [1])]),
    ],
)
def test_degenerate_problems(solver, status, c, rows):
    assert solve(problem(c, *rows), solver).status == status


@pytest.mark.parametrize("name", ["hard_margin", "soft_margin_l1", "soft_margin_l2"])
def test_kernel_models(solver, name):
    model = kernel_model(build=getattr(ncmk_models, name))
    result = ncmk_models.solve(model, solver)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(ncmk_models.solve(model).objective, rel=2e-6)


def test_options(solver, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "param.csdp").write_text("maxiter=1\n")
    conic, _ = planted(0)
    full = solve(conic, solver, threads=2)
    assert full.status == "optimal" and capfd.readouterr() == ("", "")
    assert solve(conic, solver, tol=1e-2, verbose=True).iterations < full.iterations
    assert capfd.readouterr().out.count("\n") > 5
    own = {{"sdpa": "maxIteration", "csdp": "maxiter"}[solver]: 3}
    for short in (solve(conic, solver, max_iterations=3), solve(conic, solver, solver_options=own)):
        assert (short.status, short.iterations) == ("iteration_limit", 3)
    assert solve(kernel_model(100).lmi(), solver, time_limit=1e-3).status == "time_limit"
    for wrong in ({"typo": 1}, dict.fromkeys(own, 1.5)):
        with pytest.raises(InvalidInput):
            solve(conic, solver, solver_options=wrong)
    assert [path.name for path in tmp_path.iterdir()] == ["param.csdp"]


def test_a_stuck_csdp_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(csdp_child, "_GRACE", 2)
    assert csdp_child.run(["sh", "-c", "echo 'Iter:  1 Ap'; exec sleep 60"], tmp_path) is None


@pytest.mark.skipif(not shutil.which("csdp"), reason="needs csdp")
def test_csdp_alone_gives_our_objective(tmp_path):
    model = kernel_model()
    export(model, tmp_path / "model.dat-s", as_json=False)
    said = subprocess.check_output(["csdp", "model.dat-s"], cwd=tmp_path, text=True)
    values = [float(value) for value in re.findall(r"objective value: (\S+)", said)]
    assert values == pytest.approx([ncmk_models.solve(model).objective] * 2, rel=1e-6)
