"""QICS, an interior point method on the normal equations."""

import inspect
import math
import warnings

import numpy as np
from scipy import sparse

from ..conic.size import Size
from ..conic.standard import RawSolution, StandardForm
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from ..threads import allowed
from .calling import alone, broke_down, iteration_limit, refused, require_known

_STATUS = {
    "optimal": Status.OPTIMAL,
    "pinfeas": Status.INFEASIBLE,
    "near_pinfeas": Status.INFEASIBLE,
    "dinfeas": Status.UNBOUNDED,
    "near_dinfeas": Status.UNBOUNDED,
}
_LIMITS = {"max_time": Status.TIME_LIMIT, "max_iter": Status.ITERATION_LIMIT}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    import numba
    import qics

    require_known(options, "QICS", list(inspect.signature(qics.Solver).parameters)[1:])
    p, F = form.zero, sparse.csr_matrix(form.F)
    # The row 1 ≥ 0 goes first, since QICS needs a cone.
    G, h = -sparse.vstack([sparse.csr_matrix((1, F.shape[1])), F[p:]]), np.r_[1.0, form.g[p:]]
    cones = [
        qics.cones.NonNegOrthant(1 + form.nonnegative),
        *(qics.cones.SecondOrder(n - 1) for n in form.soc),
        *map(qics.cones.PosSemidefinite, form.psd),
    ]
    equalities = (-F[:p], form.g[:p, None]) if p else (None, None)
    model = qics.Model(form.c[:, None], *equalities, G.tocsr(), h[:, None], cones)
    settings = {
        # QICS bounds the largest residual of a rescaled problem; we bound its whole length.
        **dict.fromkeys(("tol_gap", "tol_feas", "tol_infeas"), options.tol / 10),
        "max_iter": iteration_limit(options, 100),
        "max_time": options.time_limit or math.inf,
        "verbose": 2 * bool(options.verbose),
        **options.solver_options,
    }
    threads = numba.get_num_threads()
    verbose = bool(settings["verbose"])
    with alone(options.threads, verbose), warnings.catch_warnings(action="ignore"):
        numba.set_num_threads(min(threads, allowed()))
        try:
            found = qics.Solver(model, **settings).solve()
        except (ArithmeticError, ValueError, AttributeError) as error:
            # The last comes from a matrix that no variable enters.
            return broke_down("QICS", error)
        except TypeError as error:
            return refused("QICS", error, options)
        finally:
            numba.set_num_threads(threads)
    word, stop = found["sol_status"], found["exit_status"]
    claimed = _STATUS.get(word, _LIMITS.get(stop, Status.INACCURATE))
    z = np.append(found["y_opt"], found["z_opt"].vec[1:])
    return RawSolution(claimed, found["x_opt"].ravel(), z, found["num_iter"], f"{word}, {stop}")


def _memory(size: Size) -> float:
    """QICS may hold every coefficient matrix dense, several times over."""
    return 40.0 * size.variables * (size.rows + size.variables) + 400 * size.rows


BACKEND = ConicBackend(
    name="qics",
    summary="Interior point in Python and numba",
    solve=_solve,
    memory=_memory,
    module="qics",
    install="pip install qics",
)
