"""What the solvers that run in our process have in common: checked options, and silence."""

import io
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

import numpy as np

from ..errors import InvalidInput
from ..options import Options
from ..threads import own_threads

_turn = threading.RLock()


def require_known(options: Options, solver: str, names: Collection[str]) -> None:
    """Refuse any of `solver_options` that is not among `names`."""
    for name in options.solver_options:
        if name not in names:
            raise InvalidInput(
                f"{solver} has no option {name!r}. solver_options takes: {', '.join(names)}."
            )


def refused(solver: str, error: Exception) -> InvalidInput:
    """Return the error for an option that the solver itself turned down."""
    return InvalidInput(f"{solver} refused an option: {error}. Check solver_options.")


@contextmanager
def alone(threads: int | None, verbose: bool) -> Iterator[None]:
    """Run a solver that prints its troubles unasked, or keeps global state, one at a time."""
    output = nullcontext() if verbose else redirect_stdout(io.StringIO())
    with _turn, output, own_threads(threads), np.errstate(all="ignore"):
        yield
