"""`solve`: any model on any back end, judged by one certificate."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from ncmk_solvers.errors import InvalidInput, Unsupported
from ncmk_solvers.memory import require_room
from ncmk_solvers.minimax.certificate import Certificate, certify
from ncmk_solvers.minimax.weights import NonnegativeWeights
from ncmk_solvers.native import interior_point
from ncmk_solvers.native.run import Run
from ncmk_solvers.options import Options, Timings
from ncmk_solvers.registry import ConicBackend, NativeBackend, backend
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
    edited: Any = None,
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
    edited : picos.Problem, optional
        `model.picos()` with your changes, which is then solved and certified instead.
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
    if form not in ("lmi", "socp") or (edited is not None and form != "lmi"):
        raise InvalidInput(f"form must be 'lmi' or, unless edited, 'socp'; got {form!r}.")
    needs_lmi = edited is not None or not isinstance(model.problem.weights, NonnegativeWeights)
    chosen = backend("cvxopt" if solver == "auto" and needs_lmi else solver)
    if isinstance(chosen, ConicBackend):
        from .conic_route import solve_conic

        point, details = solve_conic(model, chosen, form, edited, options)
    elif isinstance(chosen, NativeBackend) and not needs_lmi:
        point, details = _solve_native(model, chosen, options)
    else:
        raise Unsupported(
            f"{solver} takes neither edited models nor weights of any sign. Use cvxopt or "
            "another conic solver."
        )

    status = details["claimed"].unconfirmed()
    if point is not None and point.gap <= tol:
        status = Status.OPTIMAL
    elif (point is not None and point.diverged) or (
        not needs_lmi and _has_ray(model, status, options)
    ):
        status, point = Status.INFEASIBLE, None
    point = point or _no_point(model)
    if "status" not in details:
        said = details.get("message")
        details["message"] = _MESSAGES.get(status, "{said}").format(gap=point.gap, said=said)
        details["status"] = status
    return Result.certified(model, point, **details)


def _solve_native(
    model: Model, method: NativeBackend, options: Options
) -> tuple[Certificate | None, dict[str, Any]]:
    p = model.problem
    if reason := method.refusal(p):
        raise Unsupported(f"{method.name} cannot solve this model: {reason}. Use solver='auto'.")
    require_room(method.memory(p), method.name, ["auto"])
    run = Run(options)
    with own_threads(options.threads), closing(run):
        p = replace(p, kernels=p.kernels.cached(run.memory / 2))
        method.solve(p, run, None)
        solved = run.seconds
        # Solvers update their products step by step; the verdict rests on fresh ones. A
        # solve that ran out of time far from tol claims nothing, and takes no further pass.
        point = run.best
        if point and point.source is not p and (point.gap <= run.tol or not run.late()):
            point = certify(p, point.sigma, point.alpha, point.gamma, run.tol)
    return point, {
        "solver": " + ".join(run.methods) or method.name,
        "claimed": run.stop() or Status.INACCURATE,
        "iterations": run.iterations,
        "history": run.history,
        "timings": Timings(solve=solved, recover=run.seconds - solved),
    }


def _has_ray(model: Model, status: Status, options: Options) -> bool:
    """Ask the interior point whether a solver gave up because a hard margin has no solution.

    The LMI is then only weakly infeasible, which conic solvers cannot prove, and SMO just crawls.
    """
    p = model.problem
    gave_up = status in (Status.INACCURATE, Status.ITERATION_LIMIT, Status.FAILED)
    if options.max_iterations or not (
        gave_up and p.open_ended.any() and interior_point.BACKEND.memory(p) < 2e8
    ):
        return False
    run = Run(Options(time_limit=options.time_limit, verbose=False))
    with own_threads(options.threads):
        interior_point.solve(p, run)
    return run.stop() is Status.INFEASIBLE


def _no_point(model: Model) -> Certificate:
    """Return a feasible point that claims nothing, for a solve that left none."""
    p = model.problem
    point = certify(p, np.ones(len(p.kernels)), np.zeros(len(p.c)), np.zeros(len(p.a)))
    return replace(point, upper=math.inf)
