"""How large a conic problem is, and whether a back end has room for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..memory import free_bytes, require_room
from ..registry import ConicBackend, list_backends
from .problem import Cone, ConicProblem


class Size(NamedTuple):
    """What a memory estimate may depend on.

    `linear` counts equalities and inequalities. `soc` holds the cones' lengths and `psd` the
    matrices' orders. `nonzeros` counts the stored coefficients, with matrices stored whole.
    """

    variables: int
    linear: int
    soc: list[int]
    psd: list[int]
    nonzeros: int

    @classmethod
    def of(cls, problem: ConicProblem) -> "Size":
        rows = problem.constraints
        sizes = {cone: [row.shape[0] for row in rows if row.cone is cone] for cone in Cone}
        return cls(
            sum(problem.variables.values()),
            sum(sizes[Cone.ZERO] + sizes[Cone.NONNEGATIVE]),
            sizes[Cone.NORM],
            sizes[Cone.PSD],
            sum(np.size(M) for row in rows for M in row.terms.values()),
        )

    @property
    def rows(self) -> int:
        """The rows of the standard form."""
        return self.linear + sum(self.soc) + sum(n * n for n in self.psd)


def check_size(backend: ConicBackend, size: Size, also: Sequence[str] = ()) -> None:
    """Refuse a problem too large for `backend`. The remedy names `also` before conic solvers."""
    needed, free = backend.memory(size), free_bytes()
    if needed > free:
        able = [
            other.name
            for other in list_backends()
            if isinstance(other, ConicBackend)
            and other.installed
            and other.memory(size) <= free
            and other.licensed()
        ]
        require_room(needed, backend.name, [*also, *able][:3])
