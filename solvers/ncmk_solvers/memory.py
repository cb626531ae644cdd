"""Measuring memory, and refusing a solve that would not fit."""

from collections.abc import Sequence
from contextlib import suppress

import psutil

from .errors import ProblemTooLarge


def require_room(needed_bytes: float, solver: str, alternatives: Sequence[str]) -> None:
    """Refuse a solve that needs more memory than is free, and name solvers that would do."""
    # Asking the system takes as long as a step of a small solve.
    if needed_bytes > 1e7 and needed_bytes > (free := free_bytes()):
        remedy = f"Use {' or '.join(alternatives)}, or make" if alternatives else "Make"
        raise ProblemTooLarge(
            f"{solver} would need about {needed_bytes / 1e9:,.1f} GB for this problem, and "
            f"{free / 1e9:,.1f} GB are free. {remedy} the problem smaller."
        )


def free_bytes() -> int:
    return psutil.virtual_memory().available


def resident_bytes(process: psutil.Process, descendants: bool = True) -> int:
    """Return the memory that a process holds. One that has just ended holds none."""
    total = 0
    for member in [process, *(process.children(recursive=True) if descendants else [])]:
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total
