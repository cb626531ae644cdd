"""Compilation through PICOS: abstract model → PICOS problem → standard form."""

from typing import Any

import cvxopt
import numpy as np
import picos
from picos import constraints as kinds
from picos.expressions import AffineExpression
from picos.modeling.strategy import NoStrategyFound
from scipy import sparse

from ..arrays import Array, Matrix
from ..errors import Unsupported
from .problem import Cone, ConicProblem, Constraint
from .standard import StandardForm


def to_picos(problem: ConicProblem) -> picos.Problem:
    """Return the model as a PICOS problem whose variables and constraints keep their names."""
    variables = {name: picos.RealVariable(name, size) for name, size in problem.variables.items()}

    def affine(label: str, terms: Any, offset: Array, shape: tuple[int, ...]) -> AffineExpression:
        coefficients = {variables[name]: to_cvxopt(M) for name, M in terms.items()}
        return AffineExpression(label, (*shape, 1)[:2], {**coefficients, (): to_cvxopt(offset)})

    compiled = picos.Problem(problem.title)
    cost = {name: c[None, :] for name, c in problem.cost.items()}
    compiled.minimize = affine("cost", cost, np.array([problem.constant]), (1,))
    for row in problem.constraints:
        value = affine(row.name, row.terms, row.offset, row.shape)
        if row.cone is Cone.ZERO:
            constraint = value == 0
        elif row.cone is Cone.NONNEGATIVE:
            constraint = value >= 0
        elif row.cone is Cone.NORM:
            constraint = picos.Norm(value[1:], row.norm) <= value[0]
        else:
            constraint = value >> 0
        constraint.name = row.name
        compiled.add_constraint(constraint)
    return compiled


def standard_form(problem: picos.Problem) -> StandardForm:
    """Let PICOS reduce any problem to cones, and read the result off as matrices.

    A maximisation comes back as the minimisation of its negative.
    """
    if not problem.continuous:
        raise Unsupported("Integer variables cannot be certified. Use continuous ones.")
    try:
        reduced = problem.conic_form
    except NoStrategyFound:
        raise Unsupported(
            "PICOS cannot reduce this problem to cones. Check that it is convex."
        ) from None
    direction, goal = reduced.objective.normalized
    cost, constant = _matrices(-goal if direction == "max" else goal)
    bounds = [variable.bound_constraint for variable in reduced.variables.values()]
    listed = [*reduced.constraints.values(), *(bound for bound in bounds if bound is not None)]
    rows = [
        _constraint(row, getattr(row, "name", None) or f"constraint {i}")
        for i, row in enumerate(listed)
        if not isinstance(row, kinds.DummyConstraint)
    ]
    sizes = {name: variable.dim for name, variable in reduced.variables.items()}
    costs = {name: sparse.csc_array(c).toarray()[0] for name, c in cost.items()}
    return StandardForm(ConicProblem(sizes, costs, rows, float(constant[0])))


def _constraint(row: Any, name: str) -> Constraint:
    if isinstance(row, kinds.AffineConstraint):
        cone, value = Cone.ZERO if row.is_equality() else Cone.NONNEGATIVE, row.ge0
    elif isinstance(row, kinds.SOCConstraint):
        cone, value = Cone.NORM, row.ub // row.ne.vec
    elif isinstance(row, kinds.RSOCConstraint):
        cone, value = Cone.NORM, (row.ub1 + row.ub2) // (row.ub1 - row.ub2) // (2 * row.ne.vec)
    elif isinstance(row, kinds.LMIConstraint):
        cone, value = Cone.PSD, row.psd
    else:
        raise Unsupported(
            f"{row} needs a cone that the back ends lack. "
            "Use linear, second-order and semidefinite constraints."
        )
    return Constraint(name, cone, *_matrices(value))


def _matrices(value: AffineExpression) -> tuple[dict[str, Matrix], Array]:
    # PICOS's public export converts every block to a sparse matrix entry by entry, which costs
    # more than the rest of the compilation; the version is pinned for these two attributes.
    terms = {variable.name: from_cvxopt(M) for variable, M in value._linear_coefs.items()}
    return terms, np.array(cvxopt.matrix(value._constant_coef), dtype=float).ravel()


def to_cvxopt(M: Matrix) -> Any:
    """Return a dense or sparse array as the same kind of CVXOPT matrix."""
    if not sparse.issparse(M):
        return cvxopt.matrix(np.asarray(M, dtype=float))
    M = M.tocoo()
    entries = (M.data.astype(float), M.row.astype(np.int64), M.col.astype(np.int64))
    return cvxopt.spmatrix(*(cvxopt.matrix(part) for part in entries), tuple(map(int, M.shape)))


def from_cvxopt(M: Any) -> Matrix:
    """Return a CVXOPT matrix as the same kind of array."""
    if isinstance(M, cvxopt.matrix):
        return np.asarray(M)
    starts, rows, data = (np.asarray(part).ravel() for part in M.CCS)
    return sparse.csc_array((data, rows, starts), shape=M.size)
