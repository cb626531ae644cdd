"""Clarabel, an interior point method on the sparse, unreduced KKT system."""

import math

import numpy as np
from scipy import sparse

from ..conic.size import Size
from ..conic.standard import RawSolution, StandardForm
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from ..threads import own_threads
from .calling import broke_down, iteration_limit, refused

_STATUS = {
    "Solved": Status.OPTIMAL,
    "PrimalInfeasible": Status.INFEASIBLE,
    "AlmostPrimalInfeasible": Status.INFEASIBLE,
    "DualInfeasible": Status.UNBOUNDED,
    "AlmostDualInfeasible": Status.UNBOUNDED,
    "MaxTime": Status.TIME_LIMIT,
    "MaxIterations": Status.ITERATION_LIMIT,
}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    import clarabel

    pack = form.packing(np.tril_indices)
    cones = [
        clarabel.ZeroConeT(form.zero),
        clarabel.NonnegativeConeT(form.nonnegative),
        *map(clarabel.SecondOrderConeT, form.soc),
        *map(clarabel.PSDTriangleConeT, form.psd),
    ]
    given = {
        # Clarabel divides its residuals by the size of the iterate as well as of the data.
        **dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), options.tol / 10),
        "max_iter": iteration_limit(options, 200),
        "time_limit": options.time_limit or math.inf,
        "max_threads": options.threads or 0,
        "verbose": bool(options.verbose),
        **options.solver_options,
    }
    P, A = sparse.csc_array((len(form.c),) * 2), -(pack @ form.F).tocsc().sorted_indices()
    settings = clarabel.DefaultSettings()
    try:
        for name, value in given.items():
            setattr(settings, name, value)
        solver = clarabel.DefaultSolver(P, form.c, A, pack @ form.g, cones, settings)
    except Exception as error:  # It raises the bare class for a bad setting.
        return refused("Clarabel", error, options)
    try:
        with own_threads():
            found = solver.solve()
    except BaseException as error:
        # A Rust panic is no Exception, and its class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        return broke_down("Clarabel", error)
    word = str(found.status)
    claimed = _STATUS.get(word, Status.INACCURATE)
    # Near the optimum, it says "AlmostSolved" whatever stopped it.
    if claimed is Status.INACCURATE and found.solve_time > settings.time_limit:
        claimed = Status.TIME_LIMIT
    elif claimed is Status.INACCURATE and found.iterations >= settings.max_iter:
        claimed = Status.ITERATION_LIMIT
    return RawSolution(claimed, np.array(found.x), pack.T @ found.z, found.iterations, word)


def _memory(size: Size) -> float:
    """Each matrix puts a dense block, of the order of its triangle, into the KKT system."""
    blocks = sum((n * (n + 1) / 2) ** 2 for n in size.psd)
    return 56 * blocks + 200 * size.nonzeros + 600 * (size.rows + size.variables)


BACKEND = ConicBackend(
    name="clarabel",
    summary="Sparse interior point: good on cones, only for small matrices",
    solve=_solve,
    memory=_memory,
    module="clarabel",
    install="pip install clarabel",
)
