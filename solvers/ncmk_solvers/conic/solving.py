"""Solve any conic problem on any conic back end, and judge the answer ourselves."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import Unsupported
from ..options import Options, Timings
from ..registry import ConicBackend, backend
from ..status import Status
from ..threads import own_threads
from .dimacs import DimacsErrors, dimacs_errors
from .picos_bridge import standard_form, to_picos
from .problem import ConicProblem

_HEADROOM = 0.1
"""Back ends measure their errors in their own ways, so we ask for this share of `tol`."""


@dataclass(frozen=True, eq=False)
class ConicSolution:
    """The outcome of a conic solve.

    Attributes
    ----------
    status : Status
        Our verdict: "optimal" only if all six DIMACS errors are within `tol`.
    objective : float
        c'x at the returned point, or infinity without one.
    values, duals : mapping
        Variables and constraint multipliers, by name. Empty without a point.
    claimed, message
        The back end's own verdict, translated and in its words.
    """

    status: Status
    objective: float
    solver: str
    claimed: Status
    message: str
    iterations: int | None
    timings: Timings
    errors: DimacsErrors | None = None
    values: Mapping[str, Array] = field(default_factory=dict, repr=False)
    duals: Mapping[str, Array] = field(default_factory=dict, repr=False)


def solve(problem: ConicProblem, solver: str = "cvxopt", **options: Any) -> ConicSolution:
    """Solve a conic problem. `options` are those of `Options`."""
    settings = Options(**options)
    chosen = backend(solver)
    if not isinstance(chosen, ConicBackend):
        raise Unsupported(f"{solver} solves only kernel models. Use a conic solver, like cvxopt.")
    started = time.perf_counter()
    form = standard_form(to_picos(problem))
    compiled = time.perf_counter()
    raw = chosen.solve(form, replace(settings, tol=settings.tol * _HEADROOM))
    solved = time.perf_counter()

    status, objective = raw.claimed.unconfirmed(), math.inf
    point: dict[str, Any] = {}
    if raw.x is not None and raw.z is not None and np.isfinite(np.r_[raw.x, raw.z]).all():
        with own_threads():
            errors = dimacs_errors(form, raw.x, raw.z)
        point = {"errors": errors, "values": form.values(raw.x), "duals": form.duals(raw.z)}
        objective = float(form.c @ raw.x) + form.constant
        status = Status.OPTIMAL if errors.worst <= settings.tol else status
    timings = Timings(compiled - started, solved - compiled, time.perf_counter() - solved)
    return ConicSolution(
        status, objective, solver, raw.claimed, raw.message, raw.iterations, timings, **point
    )
