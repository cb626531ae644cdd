"""`solve`: any model on any back end, judged by one certificate."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.certificate import Certificate, certify
from ncmk_solvers.native.run import Run
from ncmk_solvers.options import Options, Timings
from ncmk_solvers.registry import NativeBackend, backend
from ncmk_solvers.status import Status
from ncmk_solvers.threads import own_threads

from .model import Model
from .result import Result

_MESSAGES = {
    Status.OPTIMAL: "",
    Status.INFEASIBLE: "No weighting of these kernels separates the data to working precision, so "
    "a hard margin has no solution. Look for equal rows with different labels, or use a soft "
    "margin.",
    Status.TIME_LIMIT: "Stopped at a gap of {gap:.1e}. Raise time_limit or tol.",
    Status.ITERATION_LIMIT: "Stopped at a gap of {gap:.1e}. Raise max_iterations or tol.",
    Status.INACCURATE: "The certified gap is {gap:.1e}, above tol. Normalise the kernels, "
    "lower C, raise tol or try another solver.",
}


def solve(
    model: Model,
    solver: str = "auto",
    *,
    form: str = "lmi",
    tol: float = 1e-6,
    time_limit: float | None = None,
    max_iterations: int | None = None,
    threads: int | None = None,
    verbose: bool | None = None,
    solver_options: Mapping[str, Any] | None = None,
) -> Result:
    """Solve a model, and certify the answer from the original data.

    Parameters
    ----------
    model : Model
    solver : str
        "auto", one of our own methods, or a conic back end; `ncmk solvers` lists them.
    form : {"lmi", "socp"}
        What a conic back end is given.
    tol : float
        The relative duality gap that counts as optimal.
    time_limit, max_iterations, threads, verbose, solver_options
        See `ncmk_solvers.Options`. A solve that stops early keeps its best point.

    Examples
    --------
    >>> from ncmk_models import hard_margin
    >>> result = solve(hard_margin([np.eye(2)], [1, -1]))
    >>> print(result.status, round(result.objective, 6))
    optimal 1.0
    """
    if not isinstance(model, Model):
        raise InvalidInput("solve needs a model, such as soft_margin_l1(K, y).")
    options = Options(tol, time_limit, max_iterations, threads, verbose, solver_options or {})
    chosen = backend(solver)
    if isinstance(chosen, NativeBackend):
        point, details = _solve_native(model, chosen, options)
    else:
        from .conic_route import solve_conic

        point, details = solve_conic(model, chosen.name, form, options)

    status = details["claimed"].unconfirmed()
    if point is not None and point.gap <= tol:
        status = Status.OPTIMAL
    elif point is not None and point.diverged:
        status, point = Status.INFEASIBLE, None
    point = point or _no_point(model)
    details["message"] = _MESSAGES.get(status, "{said}").format(
        gap=point.gap, said=details.get("message")
    )
    return Result.certified(model, point, status=status, **details)


def _solve_native(
    model: Model, method: NativeBackend, options: Options
) -> tuple[Certificate | None, dict[str, Any]]:
    run = Run(options)
    with own_threads(options.threads):
        method.solve(model.problem, run, None)
    return run.best, {
        "solver": method.name,
        "claimed": run.stop() or Status.INACCURATE,
        "iterations": run.iterations,
        "history": run.history,
        "timings": Timings(solve=time.perf_counter() - run.started),
    }


def _no_point(model: Model) -> Certificate:
    """Return a feasible point that claims nothing, for a solve that left none."""
    p = model.problem
    point = certify(p, np.ones(len(p.kernels)), np.zeros(len(p.c)), np.zeros(len(p.a)))
    return replace(point, upper=math.inf)
