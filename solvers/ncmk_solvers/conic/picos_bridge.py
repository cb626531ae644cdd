"""Compilation through PICOS: abstract model → PICOS problem → standard form."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import cvxopt
import numpy as np
import picos
from picos import constraints as kinds
from picos.expressions import AffineExpression
from picos.modeling import Specification
from picos.modeling.strategy import NoStrategyFound
from scipy import sparse

from ..arrays import Array, Matrix
from ..errors import InvalidInput, Unsupported
from .problem import Cone, ConicProblem, Constraint
from .standard import StandardForm

_CONES = Specification(
    objectives=[AffineExpression],
    constraints=[
        kinds.DummyConstraint,
        kinds.AffineConstraint,
        kinds.SOCConstraint,
        kinds.RSOCConstraint,
        kinds.LMIConstraint,
    ],
)


def compiled(problem: ConicProblem | picos.Problem) -> StandardForm:
    """Return the standard form of a problem that passes its checks."""
    if isinstance(problem, ConicProblem):
        problem.check()
        form = standard_form(to_picos(problem))
    elif isinstance(problem, picos.Problem):
        form = standard_form(problem)
        form.problem.check()
    else:
        raise InvalidInput("Give a ConicProblem or a picos.Problem.")
    if not len(form.c):
        raise InvalidInput("No variable appears in the objective or a constraint. Use one.")
    return form


def norm_rounding(problem: ConicProblem) -> float:
    """Bound the relative change in any norm that comes of PICOS's making its order a fraction."""
    changes = [0.0]
    for row in problem.constraints:
        if row.cone is Cone.NORM and math.isfinite(p := float(row.norm)):
            rounded = Fraction(p).limit_denominator(1000)
            changes.append((len(row.offset) - 1) ** abs(1 / p - 1 / rounded) - 1)
    return max(changes)


def to_picos(problem: ConicProblem) -> picos.Problem:
    """Return the model as a PICOS problem whose variables and constraints keep their names."""
    variables = {name: picos.RealVariable(name, size) for name, size in problem.variables.items()}

    def affine(label: str, terms: Any, offset: Array, shape: tuple[int, ...]) -> AffineExpression:
        coefficients = {variables[name]: to_cvxopt(M) for name, M in terms.items()}
        return AffineExpression(label, (*shape, 1)[:2], {**coefficients, (): to_cvxopt(offset)})

    model = picos.Problem(problem.title)
    cost = {name: c[None, :] for name, c in problem.cost.items()}
    model.minimize = affine("cost", cost, np.array([problem.constant]), (1,))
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
        model.add_constraint(constraint)
    return model


def standard_form(problem: picos.Problem) -> StandardForm:
    """Let PICOS reduce any problem to cones, and read the result off as matrices.

    A maximisation comes back as the minimisation of its negative. Constraints keep their names;
    one that PICOS splits into several becomes "name[0]", "name[1]" and so on.
    """
    if not problem.continuous:
        raise Unsupported("Integer variables cannot be certified. Use continuous ones.")
    try:
        # With assume_conic, PICOS would quietly narrow x² ≥ 1 to x ≥ 1.
        reduced = problem.reformulated(_CONES, assume_conic=False, dualize=False, verbosity=0)
    except (NoStrategyFound, TypeError) as error:
        # PICOS 2.6 trips over its own `explain` argument while wording a NoStrategyFound.
        if isinstance(error, TypeError) and "'explain'" not in str(error):
            raise
        raise Unsupported(
            "PICOS cannot reduce this problem to linear, second-order and semidefinite cones. "
            "Check that it is convex, has no exponentials or logarithms, and states any "
            "‖x‖² ≤ ab with picos.rsoc."
        ) from None
    # PICOS's own helper variables have names that it would change on a second compilation.
    labels = {
        name: name if name in problem.variables else f"auxiliary {i}"
        for i, name in enumerate(reduced.variables)
    }
    direction, goal = reduced.objective.normalized
    cost, constant = _matrices(-goal if direction == "max" else goal, labels)
    names, rows = _constraint_names(problem, reduced), []
    for i, (key, row) in enumerate(reduced.constraints.items()):
        if not isinstance(row, kinds.DummyConstraint):
            cone, value = _membership(row)
            name = names.get(key, f"objective[{i}]")
            rows.append(Constraint(name, cone, *_matrices(value, labels)))
    for name, variable in reduced.variables.items():
        rows += _bounds(variable, labels[name])
    sizes = {labels[name]: variable.dim for name, variable in reduced.variables.items()}
    costs = {name: sparse.csc_array(c).toarray()[0] for name, c in cost.items()}
    return StandardForm(ConicProblem(sizes, costs, rows, float(constant[0])))


def shaped_values(problem: picos.Problem, values: Mapping[str, Array]) -> dict[str, Array]:
    """Return the problem's own variables: matrices in their shapes, and columns flat.

    PICOS stores a symmetric or otherwise patterned variable in fewer coordinates.
    """
    shaped = {}
    for name, variable in problem.variables.items():
        whole = from_cvxopt(variable._linear_coefs[variable]) @ values[name]
        shaped[name] = whole if variable.shape[1] == 1 else whole.reshape(variable.shape, order="F")
    return shaped


def _constraint_names(problem: picos.Problem, reduced: picos.Problem) -> dict[int, str]:
    """Follow each constraint through PICOS's reformulations, and name what replaces it."""
    listed = enumerate(problem.constraints.items())
    names = {key: row.name or f"constraint {i}" for i, (key, row) in listed}
    for step in reduced.prepared_strategy.reforms:
        for row, parts in getattr(step, "auxCons", {}).items():
            if name := names.get(row.id):
                for i, part in enumerate(parts):
                    names[part.id] = name if len(parts) == 1 else f"{name}[{i}]"
    return names


def _bounds(variable: Any, name: str) -> Iterator[Constraint]:
    # PICOS's own bound_constraint misplaces its rows when only some entries are bounded.
    for side, sign, bounds in zip(("lower", "upper"), (1, -1), variable.bound_dicts, strict=True):
        if bounds:
            terms = {name: sign * sparse.eye_array(variable.dim, format="csr")[list(bounds)]}
            offset = -sign * np.array(list(bounds.values()), dtype=float)
            yield Constraint(f"{side} bound of {name}", Cone.NONNEGATIVE, terms, offset)


def _membership(row: Any) -> tuple[Cone, AffineExpression]:
    if isinstance(row, kinds.AffineConstraint):
        return Cone.ZERO if row.is_equality() else Cone.NONNEGATIVE, row.ge0
    if isinstance(row, kinds.SOCConstraint):
        return Cone.NORM, row.ub // row.ne.vec
    if isinstance(row, kinds.RSOCConstraint):
        return Cone.NORM, (row.ub1 + row.ub2) // (row.ub1 - row.ub2) // (2 * row.ne.vec)
    return Cone.PSD, row.psd


def _matrices(
    value: AffineExpression, labels: Mapping[str, str]
) -> tuple[dict[str, Matrix], Array]:
    # PICOS's public export converts every block to a sparse matrix entry by entry, which costs
    # more than the rest of the compilation; the version is pinned for these two attributes.
    terms = {labels[v.name]: from_cvxopt(M) for v, M in value._linear_coefs.items()}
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
