"""The bookkeeping of one native solve: limits, progress, history and the best point so far."""

import math
import sys
import time
from dataclasses import replace
from typing import NamedTuple

from ..errors import Unsupported
from ..minimax.certificate import Certificate
from ..options import Options, cache_bytes
from ..status import Status

_QUIET = 2.0
"""Seconds before a solve in a terminal starts to show progress."""
_REFRESH = 0.2


class Step(NamedTuple):
    """One entry of a solve's history."""

    iteration: int
    seconds: float
    gap: float


class Run:
    """What a solver reports to, and asks whether to stop."""

    def __init__(self, options: Options, outer: "Run | None" = None) -> None:
        own = dict(options.solver_options)
        self.memory = cache_bytes(own.pop("cache_size", 1000))
        if own:
            raise Unsupported(f"Our own solvers take only the option cache_size, not {list(own)}.")
        self.options, self.tol, self.outer = options, options.tol, outer
        self.started: float = outer.started if outer else time.perf_counter()
        self.methods: list[str] = outer.methods if outer else []
        self.iterations = 0
        self.history: list[Step] = []
        self.best: Certificate | None = None
        self._record, self._record_at = math.inf, 0
        self._shown = 0.0

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def inner(self, tol: float) -> "Run":
        """Return the run of a sub-problem, on the same clock."""
        return Run(replace(self.options, tol=tol, max_iterations=None, verbose=False), self)

    def begin(self, method: str) -> None:
        """Note which method works on the problem from here on."""
        self._record, self._record_at = math.inf, self.iterations
        if method not in self.methods:
            self.methods.append(method)

    def offer(self, certificate: Certificate) -> None:
        """Keep the point if it is the best so far. A ray settles the matter."""
        if self.best is None or certificate.diverged or certificate.gap <= self.best.gap:
            self.best = certificate

    def step(self, gap: float) -> None:
        """Count one iteration."""
        self.iterations += 1
        self.history.append(Step(self.iterations, self.seconds, gap))
        if self.options.verbose:
            print(self._line(), file=sys.stderr)

    def report(self, certificate: Certificate, patience: int) -> bool:
        """Count an iteration that ended at this point, and tell whether to stop.

        A solver that has not bettered its gap for `patience` iterations has stalled.
        """
        self.offer(certificate)
        self.step(certificate.gap)
        if certificate.gap < 0.9 * self._record:
            self._record, self._record_at = certificate.gap, self.iterations
        return self.stop() is not None or self.iterations - self._record_at > patience

    def late(self) -> bool:
        """Tell whether the time limit has passed. Solvers ask often, so this shows progress too."""
        if self.outer:
            return self.outer.late()
        seconds = self.seconds
        if (
            self.options.verbose is None
            and seconds > max(_QUIET, self._shown + _REFRESH)
            and sys.stderr.isatty()
        ):
            self._shown = seconds
            print(f"\r{self._line():<70}", end="", file=sys.stderr, flush=True)
        return seconds >= (self.options.time_limit or math.inf)

    def stop(self) -> Status | None:
        """Return the reason to stop now, if there is one."""
        # A gap from a solver's own products must leave `certify` some room to differ.
        if self.best is not None and self.best.gap <= self.tol * (1 if self.best.source else 0.9):
            return Status.OPTIMAL
        if self.best is not None and self.best.diverged:
            return Status.INFEASIBLE
        if self.late():
            return Status.TIME_LIMIT
        if self.iterations >= (self.options.max_iterations or math.inf):
            return Status.ITERATION_LIMIT
        return None

    def close(self) -> None:
        """Wipe the progress line."""
        if self._shown:
            print(f"\r{'':<70}\r", end="", file=sys.stderr, flush=True)

    def _line(self) -> str:
        gap = f"gap {self.history[-1].gap:.1e}" if self.history else "first SVM"
        method = self.methods[-1] if self.methods else "solving"
        count = f"iteration {self.iterations}"
        return f"{method}: {count}, {gap}, target {self.tol:.0e}, {self.seconds:.1f} s"
