"""Solve any conic problem on any conic back end, and judge the answer ourselves."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import picos

from ..arrays import Array
from ..errors import Unsupported
from ..options import Options, Timings
from ..registry import ConicBackend, backend
from ..status import Status
from ..threads import own_threads
from .bracket import bracket
from .dimacs import (
    DimacsErrors,
    breaks_a_constraint,
    dimacs_errors,
    proves_infeasible,
    proves_unbounded,
)
from .picos_bridge import compiled, norm_rounding, shaped_values
from .problem import ConicProblem
from .size import Size, check_size
from .standard import RawSolution, StandardForm
from .units import Units

_HEADROOM = 0.1
"""Back ends measure their errors in their own ways, so we ask for this share of `tol`."""


@dataclass(frozen=True, eq=False)
class ConicSolution:
    """The outcome of a conic solve.

    Attributes
    ----------
    status : Status
        Our verdict: "optimal" only if all six DIMACS errors are within `tol`, and every
        constraint holds on its own scale.
    objective : float
        The objective at the returned point, in the problem's own sense. Without a point it is
        the worst infinity, or the best one if the problem is unbounded.
    values, duals : mapping
        Variables and constraint multipliers, by name. Empty without a point.
    bracket : (float, float)
        For a PICOS problem, the least and the most that the optimum can be, given the residuals.
    claimed, message
        The back end's own verdict, translated and in its words, or our reason to doubt it.
    """

    status: Status
    objective: float
    solver: str
    claimed: Status
    message: str
    iterations: int | None
    timings: Timings
    errors: DimacsErrors | None = None
    bracket: tuple[float, float] = (-math.inf, math.inf)
    values: Mapping[str, Array] = field(default_factory=dict, repr=False)
    duals: Mapping[str, Array] = field(default_factory=dict, repr=False)


def solve(
    problem: ConicProblem | picos.Problem, solver: str = "cvxopt", **options: Any
) -> ConicSolution:
    """Solve a conic problem, or any PICOS problem that reduces to one, which is left untouched.

    `options` are those of `Options`.
    """
    return solve_in_units(problem, solver, Options(**options), None)


def solve_in_units(
    problem: ConicProblem | picos.Problem, solver: str, settings: Options, units: Units | None
) -> ConicSolution:
    """Let the back end work in `units`, but judge and report in the problem's own."""
    chosen = _conic_backend(solver, settings)
    started = time.perf_counter()
    form = _compile(problem, chosen)
    given = units.apply(form) if units else form
    built = time.perf_counter()
    if form.constraints:
        raw = chosen.solve(given, replace(settings, tol=settings.tol * _HEADROOM))
    else:
        claimed = Status.UNBOUNDED if form.c.any() else Status.OPTIMAL
        raw = RawSolution(claimed, -form.c, form.g, 0, "There are no constraints.")
    solved = time.perf_counter()
    with own_threads(), np.errstate(all="ignore"):
        raw = units.undo(form, raw) if units else raw
        status, objective, point = _judge(form, raw, settings.tol)
        doubt = _doubt(problem, form, raw, status, settings.tol)
        if doubt:
            status = status.unconfirmed()
        elif point and isinstance(problem, picos.Problem):
            point["bracket"] = bracket(form, np.asarray(raw.x), np.asarray(raw.z))
    if isinstance(problem, picos.Problem) and problem.objective.direction == "max":
        objective = -objective
        if "bracket" in point:
            point["bracket"] = (-point["bracket"][1], -point["bracket"][0])
    if point:
        point["values"] = _own_values(problem, point["values"])
    timings = Timings(built - started, solved - built, time.perf_counter() - solved)
    message = doubt or raw.message
    return ConicSolution(
        status, objective, solver, raw.claimed, message, raw.iterations, timings, **point
    )


def _conic_backend(solver: str, options: Options) -> ConicBackend:
    chosen = backend(solver)
    if not isinstance(chosen, ConicBackend):
        raise Unsupported(f"{solver} solves only kernel models. Use a conic solver, like cvxopt.")
    for name in chosen.lacks:
        if getattr(options, name):
            raise Unsupported(f"{solver} cannot honour {name}. Leave it out, or use cvxopt.")
    return chosen


def _compile(problem: ConicProblem | picos.Problem, chosen: ConicBackend) -> StandardForm:
    if isinstance(problem, ConicProblem):
        check_size(chosen, Size.of(problem))
    form = compiled(problem)
    check_size(chosen, Size.of(form.problem))
    return form


def _own_values(problem: ConicProblem | picos.Problem, values: Mapping[str, Array]) -> dict:
    """Leave out the variables that PICOS added, and put back the unused ones that it dropped."""
    if isinstance(problem, picos.Problem):
        return shaped_values(problem, values)
    return {name: values.get(name, np.zeros(size)) for name, size in problem.variables.items()}


def _judge(form: StandardForm, raw: RawSolution, tol: float) -> tuple[Status, float, dict]:
    """Return our status, the value of the minimisation, and the solution's fields for a point."""
    x, z = (v if v is not None and np.isfinite(v).all() else None for v in (raw.x, raw.z))
    status = raw.claimed.unconfirmed()
    if raw.claimed is Status.INFEASIBLE and z is not None and proves_infeasible(form, z, tol):
        return Status.INFEASIBLE, math.inf, {}
    if raw.claimed is Status.UNBOUNDED and x is not None and proves_unbounded(form, x, tol):
        return Status.UNBOUNDED, -math.inf, {}
    if x is None or z is None:
        return status, math.inf, {}
    errors = dimacs_errors(form, x, z)
    point = {"errors": errors, "values": form.values(x), "duals": form.duals(z)}
    status = Status.OPTIMAL if all(abs(error) <= tol for error in errors) else status
    return status, float(form.c @ x) + form.constant, point


def _doubt(problem: Any, form: StandardForm, raw: RawSolution, status: Status, tol: float) -> str:
    """Return what is wrong with a final answer that its DIMACS errors cannot show, if anything."""
    final = status in (Status.OPTIMAL, Status.INFEASIBLE, Status.UNBOUNDED)
    if final and isinstance(problem, ConicProblem) and norm_rounding(problem) > tol:
        return "PICOS rounded a norm by more than tol. Give one with a denominator up to 1000."
    x = raw.x if Status.OPTIMAL in (status, raw.claimed) else None
    if x is not None and np.isfinite(x).all() and breaks_a_constraint(form, x, tol):
        return "The point breaks a constraint on that constraint's own scale. Rescale the problem."
    return ""
