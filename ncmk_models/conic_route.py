"""From a model to a conic back end, and back to a certified point."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import picos

from ncmk_solvers.conic.size import Size, check_size
from ncmk_solvers.conic.solving import ConicSolution, solve_in_units
from ncmk_solvers.conic.units import Units
from ncmk_solvers.errors import InvalidInput, Unsupported
from ncmk_solvers.minimax.certificate import Certificate, certify, relative_gap
from ncmk_solvers.minimax.fixed_trace import FixedTrace
from ncmk_solvers.minimax.problem import Minimax
from ncmk_solvers.minimax.refinement import refinements
from ncmk_solvers.minimax.weights import NonnegativeWeights
from ncmk_solvers.options import Options, Timings
from ncmk_solvers.registry import ConicBackend
from ncmk_solvers.status import Status
from ncmk_solvers.threads import own_threads

from . import recovery
from .cone_form import socp_units
from .model import Model
from .schur import lmi_units, multipliers


def solve_conic(
    model: Model, backend: ConicBackend, form: str, edited: Any, options: Options
) -> tuple[Certificate | None, dict[str, Any]]:
    """Return the recovered point, if there is one, and the result's other fields."""
    p = model.problem
    started = time.perf_counter()
    if edited is None:
        with own_threads(options.threads):
            problem, units = _derive(model, backend, form)
    else:
        problem, units = _checked(p, edited), None
    derived = time.perf_counter()
    solution = solve_in_units(problem, backend.name, options, units)
    solved = time.perf_counter()
    fields = ("solver", "claimed", "message", "iterations", "errors", "values")
    details = {name: getattr(solution, name) for name in fields}
    point = None
    with own_threads(options.threads):
        if edited is not None:
            point = _from_edited(p, solution) if solution.values else None
            if solution.status in (Status.INFEASIBLE, Status.UNBOUNDED):
                details["status"] = solution.status
                details["message"] = f"The edited model is {solution.status}. Check the edits."
        elif solution.values and form == "socp":
            point = _from_socp(p, solution, options.tol)
        elif solution.values:
            point, details["cross_check"] = _from_lmi(p, solution, options.tol)
    inner = solution.timings
    details["timings"] = Timings(
        inner.compile + derived - started, inner.solve, inner.recover + time.perf_counter() - solved
    )
    return point, details


def _derive(model: Model, backend: ConicBackend, form: str) -> tuple[Any, Units]:
    """Return the model in this form and its units, unless the back end cannot take it."""
    p = model.problem
    n, T = len(p.c), len(p.kernels)
    bounds = int(np.isfinite(p.lower).sum() + np.isfinite(p.upper).sum())
    if form == "lmi":
        size = Size(bounds + len(p.a) + T + 1, bounds + T + 1, [], [n + 1], T * n * n)
    elif backend.soc:
        size = Size(n + T + 1, bounds + len(p.a) + T, [p.kernels.size + 2] * T, [], T * n * n)
    else:
        raise Unsupported(f"{backend.name} has no second-order cones. Use form='lmi'.")
    check_size(backend, size, ["auto"] * isinstance(p.weights, NonnegativeWeights))
    return (model.lmi(), lmi_units(p)) if form == "lmi" else (model.socp(), socp_units(p))


def _checked(p: Minimax, edited: Any) -> picos.Problem:
    """Refuse a problem from which this model's weights and multipliers cannot be read."""
    wanted = {"sigma": len(p.kernels), **{each.name: len(each.in_k) for each in multipliers(p)}}
    if isinstance(edited, picos.Problem) and edited.objective.direction == "min":
        ours = edited.variables.keys() & recovery.Multipliers._fields
        lmi = next((row for row in edited.constraints.values() if row.name == "lmi"), None)
        fits = lmi is not None and lmi.size == (len(p.c) + 1,) * 2
        if fits and {name: edited.variables[name].dim for name in ours} == wanted:
            return edited
    raise InvalidInput(
        "edited must come from this model's picos(), keep its LMI, and remain a minimisation."
    )


def _from_socp(p: Minimax, solution: ConicSolution, tol: float) -> Certificate:
    sigma = solution.duals["sigma"][: len(p.kernels)]
    gamma = solution.duals.get("gamma", np.zeros(0))
    point = certify(p, sigma, solution.values["alpha"], gamma, tol)
    return _refined(p, point, -solution.objective, tol)


def _from_lmi(p: Minimax, solution: ConicSolution, tol: float) -> tuple[Certificate, float]:
    """Return the better of the two routes to α, and how far apart they are."""
    found = recovery.Multipliers.from_values(p, solution.values)
    if isinstance(p.weights, FixedTrace):
        witness = recovery.semidefinite_multiplier(p, solution.duals["lmi"], solution.duals["psd"])
        p = replace(p, weights=replace(p.weights, witness=witness))
    first = recovery.alpha_from_multipliers(p, found, tol)
    second = recovery.alpha_from_dual(solution.duals["lmi"])
    points = [certify(p, found.sigma, alpha, found.gamma, tol) for alpha in (first, second)]
    best = min(points, key=lambda point: point.gap)
    distance = recovery.disagreement(p, found.sigma, first, second)
    if isinstance(p.weights, NonnegativeWeights):
        return _refined(p, best, solution.objective / 2, tol), distance

    # The semidefinite constraint admits no such refinement of σ. So the SVM at the solver's σ
    # gives the upper bound, and the α of the dual matrix gives the lower one.
    svm = _sharpened(p.with_fixed_weights(best.sigma), replace(best, sigma=np.ones(1)), tol / 100)
    point = certify(p, best.sigma, svm.alpha, svm.gamma, tol) if svm else best
    return replace(point, lower=max(point.lower, points[1].lower)), distance


def _from_edited(p: Minimax, solution: ConicSolution) -> Certificate:
    """Return the solver's own point, bounded by the edited problem's primal and dual values.

    Nothing is projected or refined, since the edits may have changed any constraint on α or σ.
    """
    found = recovery.Multipliers.from_values(p, solution.values)
    alpha = recovery.alpha_from_dual(solution.duals["lmi"])
    q = p.kernels.forms(found.sigma, p.coefficients(alpha))[0] / 2
    lower, upper = (bound / 2 for bound in solution.bracket)
    point = (found.sigma, alpha, found.gamma, found.beta, found.delta, q)
    return Certificate(*point, lower, solution.objective / 2, upper)


def _refined(p: Minimax, point: Certificate, objective: float, tol: float) -> Certificate:
    """Sharpen the point, but give a solver no credit for accuracy that its objective lacks."""
    sharper = _sharpened(p, point, tol)
    return sharper if sharper and relative_gap(objective, sharper.upper) <= tol else point


def _sharpened(p: Minimax, point: Certificate, tol: float) -> Certificate | None:
    return next((sharper for sharper in refinements(p, point, tol) if sharper.gap <= tol), None)
