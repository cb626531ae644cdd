"""SCS, a first-order splitting method."""

import numpy as np

from ..conic.size import Size
from ..conic.standard import RawSolution, StandardForm
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from .calling import alone, iteration_limit, refused

_STATUS = {1: Status.OPTIMAL, -1: Status.UNBOUNDED, -2: Status.INFEASIBLE, -4: Status.FAILED}
_LIMITS = {"time_limit": Status.TIME_LIMIT, "max_iters": Status.ITERATION_LIMIT}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    import scs

    pack = form.packing(np.triu_indices)
    data = {"A": -(pack @ form.F).tocsc(), "b": pack @ form.g, "c": form.c}
    cones = {"z": form.zero, "l": form.nonnegative, "q": form.soc, "s": form.psd}
    settings = {
        # SCS bounds the largest residual, relative to the iterate; we bound its whole length.
        **dict.fromkeys(("eps_abs", "eps_rel", "eps_infeas"), options.tol / 10),
        "max_iters": iteration_limit(options, 100_000),
        "time_limit_secs": float(options.time_limit or 0),
        "verbose": bool(options.verbose),
        **options.solver_options,
    }
    with alone(options.threads, bool(settings["verbose"])):
        try:
            solver = scs.SCS(data, cones, **settings)
        except (TypeError, ValueError, OverflowError, ImportError) as error:
            return refused("SCS", error, options)
        found = solver.solve()
    code, word = found["info"]["status_val"], found["info"]["status"]
    if code == scs.SIGINT:
        raise KeyboardInterrupt
    # At a limit, the code is only a guess at the answer, and the reason is in the words.
    stop = next((status for limit, status in _LIMITS.items() if limit in word), Status.INACCURATE)
    z = pack.T @ found["y"]
    return RawSolution(_STATUS.get(code, stop), found["x"], z, found["info"]["iter"], word)


def _memory(size: Size) -> float:
    return 150.0 * size.nonzeros + 600.0 * (size.rows + size.variables)


BACKEND = ConicBackend(
    name="scs",
    summary="First-order splitting: little memory, many iterations",
    solve=_solve,
    memory=_memory,
    module="scs",
    install="pip install scs",
)
