"""The automatic choice of a method. It depends on the problem alone, so results repeat."""

from ..memory import require_room
from ..minimax.certificate import Certificate
from ..minimax.problem import Minimax
from ..minimax.stack import SMALL_KERNELS, SMALL_ROWS
from ..registry import NativeBackend
from . import groups, interior_point, newton
from .run import Run
from .working_set import over_working_set


def _solve(problem: Minimax, run: Run, start: Certificate | None = None) -> None:
    small = problem.kernels.size <= SMALL_ROWS and len(problem.kernels) <= SMALL_KERNELS
    smo_can = groups.refusal(problem) is None
    if small or not smo_can:
        require_room(interior_point.BACKEND.memory(problem), "interior-point", [])
        interior_point.solve(problem, run)
    if smo_can and run.stop() is None:
        newton.solve(problem, run, run.best if small else start)


BACKEND = NativeBackend(
    name="auto",
    summary="interior-point or newton by size, and the other if one stalls",
    solve=over_working_set(_solve),
)
