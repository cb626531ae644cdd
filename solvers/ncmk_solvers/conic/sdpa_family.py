"""What SDPA and CSDP share: the shape of their options, their memory, and their ways to fail."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ..errors import InvalidInput
from ..isolation import Outcome
from ..status import Status
from .size import Size
from .standard import RawSolution

_LARGEST_INT = 2**31 - 1


def parameters(solver: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict:
    """Return `defaults` overridden by `given`, refusing what the solver would silently ignore."""
    merged = dict(defaults)
    for name, value in given.items():
        if name not in defaults:
            raise InvalidInput(f"{solver} has no option {name!r}. It has: {', '.join(defaults)}.")
        kind = type(defaults[name])
        if not (isinstance(value, Real) and math.isfinite(value) and kind(value) == value):
            raise InvalidInput(f"{solver}'s {name} must be a finite {kind.__name__}: {value!r}.")
        merged[name] = kind(value)
    return {k: min(v, _LARGEST_INT) if isinstance(v, int) else v for k, v in merged.items()}


def memory(size: Size) -> float:
    """Estimate the bytes of the dense normal matrix, the block matrices, and copies of the data."""
    cells = size.linear + sum(n * n for n in (*size.soc, *size.psd))
    arrows = size.variables * sum(size.soc)
    return 16.0 * size.variables**2 + 300.0 * cells + 150.0 * size.nonzeros + 8.0 * arrows


def no_answer(solver: str, outcome: Outcome, reason: str = "") -> RawSolution:
    """Account for a solver that was stopped or broke down. Its iterate is lost with it."""
    if outcome.ending == "time_limit":
        return RawSolution(Status.TIME_LIMIT, message=f"{solver} ran out of time.")
    last = " ".join(outcome.log.split())[-200:]
    said = f"{solver} broke down. {reason or outcome.message} Its output ended: {last!r}"
    return RawSolution(Status.FAILED, message=said)
