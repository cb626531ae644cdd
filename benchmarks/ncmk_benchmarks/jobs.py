"""One solve or task, with all that it takes to run it on another machine."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array

from .machine import machine, versions
from .references import Code
from .store import FIELDS, Row

sent: dict[str, tuple[Array, Array]] = {}
"""The sets that came with the job in hand, so that a worker needs no folder of its own."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """A kernel model, to be built from standardised features and labels of ±1."""

    X: Array
    y: Array
    kernels: str | Code = "paper"
    order: int = 2
    variant: str | Code = "l1"
    C: float = 1.0


@dataclass(frozen=True, eq=False)
class Call:
    """A task's function and arguments, and the data sets that those name."""

    function: Code
    arguments: dict[str, Any]
    data: dict[str, Any] = field(default_factory=dict)
    data_dir: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """`facts` are the fields of its row that are known beforehand.

    `work` is a `Recipe`, a `ConicProblem` or a `Call`. Jobs of one `series` run in order, since a
    time-out can spare the later ones.
    """

    facts: Row
    work: Any
    backend: str | Code | None
    series: str
    warm_up_limit: float

    @property
    def key(self) -> str:
        return self.facts["key"]

    @property
    def name(self) -> str:
        return f"{self.facts['problem']}: {self.facts['solver']}"

    def row(self, status: str, message: str = "", **found: Any) -> Row:
        """Return the job's row, with every field of the format, as finished on this machine."""
        return {
            **dict.fromkeys(FIELDS),
            **{"options": {}, "arguments": {}, "measurements": {}, "history": [], "log": ""},
            **self.facts,
            "status": status,
            "verified": status in ("optimal", "infeasible", "unbounded"),
            "message": message,
            "skipped": False,
            "versions": versions(),
            "machine": machine(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            **found,
        }


def digest(*parts: Any) -> str:
    """Return a hash of plain data, arrays and users' code."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    if isinstance(value, Code):
        return value.identity()
    array = np.ascontiguousarray(value)
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]
