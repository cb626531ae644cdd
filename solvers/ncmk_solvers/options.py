"""The options that every back end shares, and the timings that every solve reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from .errors import InvalidInput


@dataclass(frozen=True)
class Options:
    """Solver-independent options.

    Attributes
    ----------
    tol : float
        The certified accuracy that counts as optimal.
    time_limit : float, optional
        Seconds of wall clock.
    max_iterations : int, optional
        Outer iterations, in the back end's own sense.
    threads : int, optional
        An upper limit on threads. By default each back end chooses.
    verbose : bool, optional
        Whether to print progress. By default only our own solvers do, on long solves in a
        terminal.
    solver_options : mapping
        The back end's own options, by their own names. They override ours.
    """

    tol: float = 1e-6
    time_limit: float | None = None
    max_iterations: int | None = None
    threads: int | None = None
    verbose: bool | None = None
    solver_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.tol, Real) and 0 < self.tol < 1):
            raise InvalidInput(f"tol must lie between 0 and 1, such as 1e-6; got {self.tol!r}.")
        if self.time_limit is not None:
            require_positive(self.time_limit, "time_limit")
        for name in ("max_iterations", "threads"):
            if getattr(self, name) is not None:
                require_count(getattr(self, name), name)
        if not isinstance(self.solver_options, Mapping):
            raise InvalidInput("solver_options must be a dict of the back end's own options.")


@dataclass(frozen=True)
class Timings:
    """Seconds spent building the solver's input, in the solver, and recovering and certifying."""

    compile: float = 0.0
    solve: float = 0.0
    recover: float = 0.0

    @property
    def total(self) -> float:
        return self.compile + self.solve + self.recover


def require_positive(value: Any, name: str) -> None:
    """Refuse anything but a finite number above zero."""
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InvalidInput(f"{name} must be a finite number above 0; got {value!r}.")


def cache_bytes(megabytes: Any) -> float:
    """Return `cache_size` in bytes."""
    require_positive(megabytes, "cache_size")
    return 1e6 * min(megabytes, 1e9)


def require_count(value: Any, name: str) -> None:
    """Refuse anything but a whole number from one up."""
    if not (isinstance(value, Integral) and int(value) >= 1):
        raise InvalidInput(f"{name} must be a whole number, at least 1; got {value!r}.")
