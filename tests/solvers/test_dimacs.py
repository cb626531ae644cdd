import numpy as np
import pytest

from ncmk_solvers import Cone, ConicProblem, Constraint, StandardForm
from ncmk_solvers.conic.dimacs import dimacs_errors, proves_infeasible, proves_unbounded


def form(c, F, g, cone=Cone.NONNEGATIVE):
    row = Constraint("row", cone, {"x": np.array(F, float)}, np.array(g, float))
    return StandardForm(ConicProblem({"x": len(c)}, {"x": np.array(c, float)}, [row]))


def test_errors_by_hand():
    lmi = form([1], [[1], [0], [0], [1]], [0, 2, 2, 0], Cone.PSD)
    errors = dimacs_errors(lmi, np.array([1.0]), np.array([3.0, 0, 0, -1]))
    assert errors == pytest.approx([1 / 2, 1 / 2, 0, 1 / 3, 1 / 2, 1])


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("length", [1e-30, 1e30])
def test_rays_do_not_depend_on_units(unit, length):
    z, x = length * np.array([1 / unit, 1]), np.array([length])
    assert proves_infeasible(form([1], [[unit], [-1]], [-unit, 0]), z, 1e-6)
    assert not proves_infeasible(form([1], [[unit], [1]], [-1, 0]), z * [1, 0], 1e-6)
    assert proves_unbounded(form([-unit], [[unit], [1]], [-5, 0]), x, 1e-6)
    assert not proves_unbounded(form([-1], [[-unit], [1]], [1, 0]), x, 1e-6)


@pytest.mark.parametrize("z", [[1, -1], [0, 0], [np.nan, 1]])
def test_a_ray_must_lie_in_the_cone(z):
    assert not proves_infeasible(form([1], [[1], [1]], [-1, 0]), np.array(z, float), 1e-6)


def test_rounding_is_no_proof():
    twice = form([1], [[1], [1]], [0.3, 0.1 + 0.2], Cone.ZERO)
    assert not proves_infeasible(twice, np.array([1.0, -1]), 1e-6)


def test_second_order_rays():
    assert proves_unbounded(form([0, -1], np.eye(2), [0, 0], Cone.NORM), np.ones(2), 1e-6)
    assert not proves_unbounded(form([0, -1], np.eye(2), [0, 0], Cone.NORM), np.r_[0.9, 1], 1e-6)
