"""SDPA, from sdpa-python. It prints, may exit and has no time limit, so it runs apart."""

import math
import time
from array import array
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..arrays import Matrix
from ..conic.dimacs import dimacs_errors, proves_infeasible, proves_unbounded
from ..conic.pure_lmi import PureLMI
from ..conic.standard import RawSolution, StandardForm
from ..isolation import shared_worker
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from ..threads import own_threads
from . import sdpa_child
from .calling import iteration_limit, no_answer
from .sdpa_family import memory, parameters

_FIXED = {
    "print": "display",
    "resultFile": "",
    "sdpaResult": "",
    "mpfPrecision": 200,
    "isSymmetric": False,
    "isDimacs": False,
    **dict.fromkeys(("xPrint", "yPrint", "sPrint", "infPrint"), "%+10.16e"),
}
"""What the extension must be given, though it changes no result."""
_SCALES = (1e4, 1e2, 1e7)
"""SDPA starts at a multiple of I. One too small or too large makes it stall, so we try the next."""
_NEAR = 10
"""A stall within this many times the tolerance is not worth another start."""


def _solve(form: StandardForm, options: Options) -> RawSolution:
    deadline = time.perf_counter() + (options.time_limit or math.inf)
    defaults = {
        "maxIteration": iteration_limit(options, 200),
        "epsilonStar": float(options.tol),
        # SDPA stops reducing a residual below this, and a large solution multiplies what is left.
        "epsilonDash": float(options.tol) / 1e3,
        "lambdaStar": _SCALES[0],
        # With the usual limits SDPA gives up before its iterate is a ray that we can check.
        "omegaStar": 1e10,
        "lowerBound": -1e20,
        "upperBound": 1e20,
        "betaStar": 0.1,
        "betaBar": 0.2,
        "gammaStar": 0.9,
        "numThreads": int(options.threads or 1),
    }
    settings = parameters("sdpa", defaults, options)
    lmi = PureLMI(form)
    if lmi.verdict is not None:
        return lmi.verdict
    scales = [settings["lambdaStar"]] if "lambdaStar" in options.solver_options else _SCALES
    attempts: list[tuple[float, RawSolution]] = []
    spent = 0
    with own_threads(), np.errstate(all="ignore"):
        for scale in scales:
            start = {"lambdaStar": scale, "maxIteration": settings["maxIteration"] - spent}
            raw = _attempt(lmi, settings | start, deadline, options)
            spent += raw.iterations or 0
            attempts.append((_error(form, raw), raw))
            if raw.claimed is not Status.INACCURATE or attempts[-1][0] <= _NEAR * options.tol:
                break
    if len(attempts) == 1:
        return raw
    if raw.claimed not in (Status.INFEASIBLE, Status.UNBOUNDED):
        best = min(attempts, key=lambda attempt: attempt[0])[1]
        limited = raw.claimed in (Status.TIME_LIMIT, Status.ITERATION_LIMIT)
        raw = replace(best, claimed=raw.claimed) if limited else best
    return replace(raw, iterations=spent, message=f"{raw.message}, best of {len(attempts)} starts")


def _error(form: StandardForm, raw: RawSolution) -> float:
    if raw.x is None or raw.z is None or not np.isfinite(np.append(raw.x, raw.z)).all():
        return math.inf
    return dimacs_errors(form, raw.x, raw.z).worst


def _attempt(lmi: PureLMI, settings: dict, deadline: float, options: Options) -> RawSolution:
    data = [_columns(M) for M in (-lmi.F, -lmi.c[:, None], lmi.g[:, None])]
    cones = {"f": 0, "l": lmi.diagonal, "q": (), "s": tuple(lmi.orders)}
    with shared_worker(settings["numThreads"]) as worker:
        outcome = worker.call(
            sdpa_child.run,
            data,
            cones,
            settings | _FIXED,
            time_limit=deadline - time.perf_counter(),
            echo=bool(options.verbose),
        )
    if outcome.ending != "returned":
        return no_answer("SDPA", outcome)
    y, Z, phase, iterations = outcome.value
    point = (np.array(y), np.array(Z), iterations, phase)
    if phase == "pdOPT":
        return lmi.restore(Status.OPTIMAL, *point)
    # A phase such as pdINF does not say which side is infeasible, so we try both rays.
    if phase != "pdFEAS":
        ray = lmi.restore(Status.INFEASIBLE, *point)
        if ray.z is not None and proves_infeasible(lmi.form, ray.z, options.tol):
            return ray
        ray = lmi.restore(Status.UNBOUNDED, *point)
        if ray.x is not None and proves_unbounded(lmi.form, ray.x, options.tol):
            return ray
    spent = iterations >= settings["maxIteration"]
    return lmi.restore(Status.ITERATION_LIMIT if spent else Status.INACCURATE, *point)


def _columns(M: Matrix) -> sdpa_child.Columns:
    M = sparse.csc_array(M)
    M.sort_indices()
    rows, starts = (array("q", part.astype(np.int64).tobytes()) for part in (M.indices, M.indptr))
    return (
        (int(M.shape[0]), int(M.shape[1])),
        array("d", M.data.astype(float).tobytes()),
        rows,
        starts,
    )


BACKEND = ConicBackend(
    name="sdpa",
    summary="SDPA's interior-point method, in a child process",
    module="sdpap",
    install="pip install sdpa-python",
    solve=_solve,
    memory=memory,
    soc=False,
)
