"""A change of units helps a back end, and shows in nothing that it returns."""

import numpy as np
import pytest

from ncmk_models import LpBall, hard_margin, soft_margin_l1, soft_margin_l2, solve, svr
from ncmk_models.schur import typical_sizes
from ncmk_solvers import Options, StandardForm
from ncmk_solvers.conic.dimacs import dimacs_errors
from ncmk_solvers.conic.solving import solve_in_units
from ncmk_solvers.conic.units import Units
from support import blobs, paper_kernels

X, y = blobs(20)
K = np.array(paper_kernels(X))
# With the kernels s times as large, each of these has 1/s times the objective.
MODELS = {
    "hard": lambda s: hard_margin(s * K, y),
    "l1": lambda s: soft_margin_l1(s * K, y, 1 / s),
    "l2": lambda s: soft_margin_l2(s * K, y, 1 / s),
    "ball": lambda s: soft_margin_l1(s * K, y, 1 / s, weights=LpBall(4 / 3)),
    "svr": lambda s: svr(K, X[:, 0] / s**0.5, s**-0.5, 0.1 / s**0.5),
}


@pytest.mark.parametrize("form", ["lmi", "socp"])
@pytest.mark.parametrize("s", [1e-8, 1e8])
@pytest.mark.parametrize("name", MODELS)
def test_the_units_of_the_data_do_not_matter(name, s, form):
    result, unit = solve(MODELS[name](s), "cvxopt", form=form), solve(MODELS[name](1))
    assert result.status == "optimal"
    assert s * result.objective == pytest.approx(unit.objective, rel=2e-6)


def test_normalised_kernels_keep_their_units():
    for name in ("hard", "l1", "l2"):
        assert typical_sizes(MODELS[name](1).problem) == (1, 1)


def test_the_solvers_variables_are_those_of_the_papers_lmi():
    model = MODELS["l1"](1e4)
    result = solve(model, "cvxopt")
    assert result.values["u"] == pytest.approx([result.u], rel=1e-6)
    for name in ("beta", "gamma", "delta"):
        assert result.values[name] == pytest.approx(getattr(result, name), abs=1e-2)
    eigenvalues = np.linalg.eigvalsh(model.lmi().constraint("lmi").value(result.values))
    assert abs(eigenvalues[0]) < 1e-6 * result.u


def test_errors_are_measured_in_the_problems_own_units():
    lmi, d = MODELS["l1"](1).lmi(), np.linspace(0.5, 3, 21)
    units = Units(5.0, {"u": 3.0, "beta": 0.1}, {"lmi": np.outer(d, d), "sum": 7.0}, other=2.0)
    found, plain = (solve_in_units(lmi, "cvxopt", Options(tol=1e-5), u) for u in (units, None))
    assert found.status == "optimal"
    assert found.objective == pytest.approx(plain.objective, rel=1e-5)
    form = StandardForm(lmi)
    x = np.concatenate([found.values[name] for name in lmi.variables])
    z = np.concatenate([found.duals[row.name].ravel() for row in form.constraints])
    assert found.errors == pytest.approx(dimacs_errors(form, x, z), abs=1e-13)
