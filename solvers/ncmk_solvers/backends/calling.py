"""What back ends have in common: checked options, accounts of failure, and silence."""

import io
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

import numpy as np

from ..conic.standard import RawSolution
from ..errors import InvalidInput
from ..isolation import Outcome
from ..options import Options
from ..status import Status
from ..threads import own_threads

LARGEST_INT = 2**31 - 1
"""Solvers in C and Rust take no more."""

_turn = threading.RLock()


def iteration_limit(options: Options, default: int) -> int:
    return min(int(options.max_iterations or default), LARGEST_INT)


def require_known(options: Options, solver: str, names: Collection[str]) -> None:
    """Refuse any of `solver_options` that is not among `names`."""
    for name in options.solver_options:
        if name not in names:
            raise InvalidInput(
                f"{solver} has no option {name!r}. solver_options takes: {', '.join(names)}."
            )


def broke_down(solver: str, error: object) -> RawSolution:
    return RawSolution(Status.FAILED, message=f"{solver} broke down: {error}")


def refused(solver: str, error: object, options: Options) -> RawSolution:
    """Blame `solver_options` for what a solver turned down. Without any, it broke down."""
    if options.solver_options:
        said = f"{solver} refused an option: {error}. Check solver_options."
        raise InvalidInput(said) from None
    return broke_down(solver, error)


def no_answer(solver: str, outcome: Outcome, reason: str = "") -> RawSolution:
    """Account for a child that was stopped or broke down. Its iterate is lost with it."""
    if outcome.ending == "time_limit":
        return RawSolution(Status.TIME_LIMIT, message=f"{solver} ran out of time.")
    last = " ".join(outcome.log.split())[-200:]
    return broke_down(solver, f"{reason or outcome.message} Its output ended: {last!r}")


@contextmanager
def alone(threads: int | None, verbose: bool) -> Iterator[None]:
    """Run a solver that prints its troubles unasked, or keeps global state, one at a time."""
    output = nullcontext() if verbose else redirect_stdout(io.StringIO())
    with _turn, output, own_threads(threads), np.errstate(all="ignore"):
        yield
