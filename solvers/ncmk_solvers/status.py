"""Why a solve ended."""

from enum import StrEnum


class Status(StrEnum):
    """The outcome of a solve. Each member equals its name in lower case."""

    OPTIMAL = "optimal"
    """Our certificate met the tolerance."""
    INACCURATE = "inaccurate"
    """The solver stopped at a point that our certificate does not accept."""
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    TIME_LIMIT = "time_limit"
    ITERATION_LIMIT = "iteration_limit"
    UNLICENSED = "unlicensed"
    FAILED = "failed"
    """The solver broke down or crashed, and left no point."""

    def unconfirmed(self) -> "Status":
        """Return the status to report when our own checks do not bear this claim out."""
        claims = (Status.OPTIMAL, Status.INFEASIBLE, Status.UNBOUNDED)
        return Status.INACCURATE if self in claims else self
