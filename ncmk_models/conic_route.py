"""From a model to a conic back end, and back to a certified point."""

import time
from dataclasses import asdict
from typing import Any

from ncmk_solvers.conic import solving
from ncmk_solvers.minimax.certificate import Certificate, certify, relative_gap
from ncmk_solvers.minimax.problem import Minimax
from ncmk_solvers.minimax.refinement import refinements
from ncmk_solvers.native import interior_point
from ncmk_solvers.native.run import Run
from ncmk_solvers.options import Options, Timings
from ncmk_solvers.status import Status
from ncmk_solvers.threads import own_threads

from . import recovery
from .model import Model


def solve_conic(
    model: Model, solver: str, form: str, options: Options
) -> tuple[Certificate | None, dict[str, Any]]:
    """Return the recovered point, if there is one, and the result's other fields."""
    p = model.problem
    started = time.perf_counter()
    problem = model.lmi()
    derived = time.perf_counter()
    solution = solving.solve(problem, solver, **asdict(options))
    solved = time.perf_counter()
    fields = ("solver", "claimed", "message", "iterations", "errors", "values")
    details = {name: getattr(solution, name) for name in fields}
    point = None
    with own_threads(options.threads):
        if solution.values:
            point, details["cross_check"] = _from_lmi(p, solution, options.tol)
            point = _refined(p, point, solution.objective / 2, options.tol)
        if point is None or point.gap > options.tol:
            point = _ray(p, solution.claimed) or point
    inner = solution.timings
    details["timings"] = Timings(
        inner.compile + derived - started, inner.solve, inner.recover + time.perf_counter() - solved
    )
    return point, details


def _from_lmi(p: Minimax, solution: solving.ConicSolution, tol: float) -> tuple[Certificate, float]:
    """Return the better of the two routes to α, and how far apart they are."""
    found = recovery.Multipliers.from_values(p, solution.values)
    first = recovery.alpha_from_multipliers(p, found, tol)
    second = recovery.alpha_from_dual(solution.duals["lmi"])
    points = [certify(p, found.sigma, alpha, found.gamma) for alpha in (first, second)]
    distance = recovery.disagreement(p, found.sigma, first, second)
    return min(points, key=lambda point: point.gap), distance


def _refined(p: Minimax, point: Certificate, objective: float, tol: float) -> Certificate:
    """Sharpen the point, but give a solver no credit for accuracy that its objective lacks."""
    for sharper in refinements(p, point):
        if sharper.gap <= tol:
            return sharper if relative_gap(objective, sharper.upper) <= tol else point
    return point


def _ray(p: Minimax, claimed: Status) -> Certificate | None:
    """Look for proof that a hard margin has no solution.

    Its LMI is then only weakly infeasible, which conic solvers cannot prove.
    """
    if not p.open_ended.any() or claimed in (Status.UNLICENSED, Status.TIME_LIMIT):
        return None
    run = Run(Options(verbose=False))
    interior_point.solve(p, run)
    return run.best if run.stop() is Status.INFEASIBLE else None
