"""MOSEK, through PICOS's own adapter.

It gets the dualised problem: as written, an LMI of order n would become a slack matrix tied down
by n(n+1)/2 equalities.
"""

from typing import Any

import numpy as np

from ..conic.standard import RawSolution, StandardForm
from ..errors import InvalidInput
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from .calling import iteration_limit

_LICENCE_ERRORS = range(1000, 1029)
_NO_LICENCE = (
    "MOSEK found no valid licence. Put one in ~/mosek/mosek.lic, point MOSEKLM_LICENSE_FILE "
    "at it, or choose another solver."
)
# Conic and linear problems have separate tolerances.
_TOLERANCES = [
    f"MSK_DPAR_INTPNT_{kind}_{measure}"
    for kind in ("CO_TOL", "TOL")
    for measure in ("PFEAS", "DFEAS", "REL_GAP")
]
# MOSEK sees the dual of our problem, so its two certificates change places.
_STATUS = {
    "solsta.optimal": Status.OPTIMAL,
    "solsta.prim_infeas_cer": Status.UNBOUNDED,
    "solsta.dual_infeas_cer": Status.INFEASIBLE,
}


def _licensed() -> bool:
    import mosek

    try:
        with mosek.Env() as environment:
            environment.checkoutlicense(mosek.feature.pts)
    except mosek.Error:
        return False
    return True


def _parameters(options: Options) -> dict[str, Any]:
    """Name MOSEK's parameters directly: PICOS would round the time limit down to whole seconds,
    and would pass a tight tolerance on to the simplex method, which refuses it."""
    given = {
        **dict.fromkeys(_TOLERANCES, options.tol),
        "MSK_DPAR_OPTIMIZER_MAX_TIME": options.time_limit,
        "MSK_IPAR_INTPNT_MAX_ITERATIONS": iteration_limit(options, 0) or None,
        "MSK_IPAR_NUM_THREADS": options.threads,
        **options.solver_options,
    }
    return {name: value for name, value in given.items() if value is not None}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    import cvxopt
    import mosek
    from picos.solvers import OptionValueError

    from ..conic.picos_bridge import to_picos

    problem = to_picos(form.problem)
    try:
        found = problem.solve(
            solver="mosek",
            dualize=True,
            primals=None,
            duals=None,
            apply_solution=False,
            verbosity=int(bool(options.verbose)),
            mosek_params=_parameters(options),
        )
    except OptionValueError as error:
        raise InvalidInput(
            f"{error} Give solver_options by MOSEK's full names, such as MSK_IPAR_NUM_THREADS."
        ) from None
    except mosek.Error as error:
        if int(error.errno) in _LICENCE_ERRORS:
            return RawSolution(Status.UNLICENSED, message=f"{_NO_LICENCE} It said: {error}")
        return RawSolution(Status.FAILED, message=str(error))

    task = problem.strategy.solver.int
    word = str(task.getsolsta(mosek.soltype.itr))
    iterations = task.getintinf(mosek.iinfitem.intpnt_iter)
    stops = {
        int(mosek.rescode.trm_max_time): Status.TIME_LIMIT,
        int(mosek.rescode.trm_max_iterations): Status.ITERATION_LIMIT,
    }
    stop = task.getintinf(mosek.iinfitem.optimize_response)
    claimed = _STATUS.get(word, stops.get(stop, Status.INACCURATE))

    def flat(values: list[Any]) -> np.ndarray:
        return np.concatenate([np.array(cvxopt.matrix(value)).ravel() for value in values])

    primals = {variable.name: value for variable, value in found.primals.items()}
    duals = {constraint.name: value for constraint, value in found.duals.items()}
    x = flat([primals.get(name, [0.0] * size) for name, size in form.problem.variables.items()])
    z = flat([duals[row.name] for row in form.constraints])
    return RawSolution(claimed, x, z, iterations, word)


BACKEND = ConicBackend(
    name="mosek",
    summary="MOSEK's interior point, on the dualised problem",
    solve=_solve,
    # A dense normal matrix and its factor, and the Python lists in which PICOS passes the data.
    memory=lambda size: 16.0 * size.variables**2 + 200 * size.nonzeros + 500 * size.rows,
    module="mosek",
    install="pip install mosek",
    licensed=_licensed,
)
