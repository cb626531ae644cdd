"""CVXOPT's cone solver: with our KKT solver (`cvxopt`), or with its own (`cvxopt-stock`)."""

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..conic.size import Size
from ..conic.standard import RawSolution, StandardForm
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from ..threads import own_threads
from .calling import broke_down, iteration_limit, refused, require_known
from .cvxopt_kkt import StructuredKKT, mirrored

_NEAR = 1e-3
"""Errors below this mean that CVXOPT is closing on an optimum, not on a proof of infeasibility."""
_OPTIONS = ("abstol", "reltol", "feastol", "maxiters", "refinement", "show_progress", "debug")
_MEASURES = ("primal infeasibility", "dual infeasibility", "gap", "relative gap")
_STATUS = {
    "optimal": Status.OPTIMAL,
    "primal infeasible": Status.INFEASIBLE,
    "dual infeasible": Status.UNBOUNDED,
    "unknown": Status.INACCURATE,
}


def _solve(form: StandardForm, options: Options, *, structured: bool) -> RawSolution:
    from cvxopt import misc, solvers

    from ..conic.picos_bridge import to_cvxopt

    require_known(options, "CVXOPT", _OPTIONS)
    p = form.zero
    dims = {"l": form.nonnegative, "q": form.soc, "s": form.psd}
    A, b = to_cvxopt(-form.F[:p]), to_cvxopt(form.g[:p])
    settings = {
        "show_progress": bool(options.verbose),
        "maxiters": iteration_limit(options, 100),
        **dict.fromkeys(("abstol", "reltol", "feastol"), float(options.tol)),
        # The normal equations square the condition number; one refinement stalls near 1e-6.
        **({"refinement": 2} if structured else {}),
        **options.solver_options,
    }
    factor: Callable[[Any], Any]
    if structured:
        kkt = StructuredKKT(form)
        G, factor = kkt.multiply, kkt.factor
    else:
        G = to_cvxopt(-form.F[p:])
        factor = misc.kkt_chol(G, dims, A)

    watch = _Watch(factor, options.time_limit)
    c, h = to_cvxopt(form.c), to_cvxopt(form.g[p:])
    try:
        with own_threads(), np.errstate(all="ignore"):
            found = solvers.conelp(c, G, h, dims, A, b, kktsolver=watch, options=settings)
    except (ArithmeticError, ValueError) as error:
        if "options[" in str(error):
            return refused("CVXOPT", error, options)
        lost = broke_down("CVXOPT", error)
        if watch.x is None:
            return lost
        best = watch.x, mirrored(watch.z, form)
        return RawSolution(Status.INACCURATE, *best, watch.seen, lost.message)

    claimed = _STATUS[found["status"]]
    x = None if found["x"] is None else np.array(found["x"]).ravel()
    z = None if found["z"] is None else np.append(found["y"], found["z"])
    if claimed is Status.INACCURATE:
        if watch.x is not None and not _error(*map(found.get, _MEASURES)) < watch.error:
            x, z = watch.x, mirrored(watch.z, form)
        if watch.late():
            claimed = Status.TIME_LIMIT
        elif found["iterations"] >= settings["maxiters"]:
            claimed = Status.ITERATION_LIMIT
    return RawSolution(claimed, x, z, found["iterations"], found["status"])


def _error(primal: float, dual: float, gap: float, relative: float | None) -> float:
    """Return what CVXOPT compares with its tolerances."""
    return max(primal, dual, min(gap, relative or math.inf))


class _Watch:
    """A `kktsolver` that adds what CVXOPT lacks: a time limit, and a memory of its best point.

    Past the limit of its accuracy CVXOPT drifts away from the optimum until `maxiters`. It has
    no callback, so we read its iterate from the calling frame. After the first iteration, it
    answers an ArithmeticError by returning.
    """

    def __init__(self, factor: Callable[[Any], Any], time_limit: float | None) -> None:
        self.factor = factor
        self.deadline = time.perf_counter() + (time_limit or math.inf)
        self.error, self.iteration, self.seen = math.inf, 0, 0
        self.x: Array | None = None
        self.z = np.zeros(0)

    def late(self) -> bool:
        return time.perf_counter() > self.deadline

    def __call__(self, W: Any) -> Any:
        state = sys._getframe(1).f_locals
        if iteration := state.get("iters"):
            self.seen = iteration
            error = _error(state["pres"], state["dres"], state["gap"], state["relgap"])
            if error < self.error:
                self.error, self.iteration = error, iteration
                self.x = np.array(state["x"]).ravel() / state["tau"]
                self.z = np.append(state["y"], state["z"]) / state["tau"]
            if self.late() or (self.error < _NEAR and iteration >= self.iteration + 2):
                raise ArithmeticError
        return self.factor(W)


def _memory(size: Size, *, structured: bool) -> float:
    """The stock solver scales a dense copy of F. Ours does so only for second-order cones."""
    dense = size.variables * (max(size.soc, default=0) if structured else size.rows)
    return 40.0 * size.variables**2 + 12 * dense + 100 * size.nonzeros + 500 * size.rows


STRUCTURED = ConicBackend(
    name="cvxopt",
    summary="CVXOPT with our KKT solver for few dense and many sparse matrices",
    solve=partial(_solve, structured=True),
    memory=partial(_memory, structured=True),
)
STOCK = ConicBackend(
    name="cvxopt-stock",
    summary="CVXOPT with its own Cholesky KKT solver",
    solve=partial(_solve, structured=False),
    memory=partial(_memory, structured=False),
)
