"""The bookkeeping of one native solve: limits, history and the best point so far."""

import math
import time
from typing import NamedTuple

from ..minimax.certificate import Certificate
from ..options import Options
from ..status import Status


class Step(NamedTuple):
    """One entry of a solve's history."""

    iteration: int
    seconds: float
    gap: float


class Run:
    """What a solver reports to, and asks whether to stop."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.tol = options.tol
        self.started = time.perf_counter()
        self.iterations = 0
        self.history: list[Step] = []
        self._record, self._record_at = math.inf, 0
        self.best: Certificate | None = None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def offer(self, certificate: Certificate) -> None:
        """Keep the point if it is the best so far. A ray settles the matter."""
        if self.best is None or certificate.diverged or certificate.gap <= self.best.gap:
            self.best = certificate

    def step(self, gap: float) -> None:
        """Count one iteration."""
        self.iterations += 1
        self.history.append(Step(self.iterations, self.seconds, gap))

    def report(self, certificate: Certificate, patience: int) -> bool:
        """Count an iteration that ended at this point, and tell whether to stop.

        A solver that has not bettered its gap for `patience` iterations has stalled.
        """
        self.offer(certificate)
        self.step(certificate.gap)
        if certificate.gap < 0.99 * self._record:
            self._record, self._record_at = certificate.gap, self.iterations
        return self.stop() is not None or self.iterations - self._record_at > patience

    def late(self) -> bool:
        """Tell whether the time limit has passed."""
        return self.seconds >= (self.options.time_limit or math.inf)

    def stop(self) -> Status | None:
        """Return the reason to stop now, if there is one."""
        limits = self.options
        if self.best is not None and self.best.gap <= self.tol:
            return Status.OPTIMAL
        if self.best is not None and self.best.diverged:
            return Status.INFEASIBLE
        if self.late():
            return Status.TIME_LIMIT
        if limits.max_iterations is not None and self.iterations >= limits.max_iterations:
            return Status.ITERATION_LIMIT
        return None
