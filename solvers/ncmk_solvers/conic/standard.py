"""The standard form that every conic back end receives, and what it hands back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..status import Status
from .problem import Cone, ConicProblem, Constraint


class StandardForm:
    """Minimise c'x + constant with F x + g in K. Its dual maximises −g'z with F'z = c, z in K*.

    K is, in order: `zero` equalities, `nonnegative` inequalities, second-order cones (t, x) of
    the lengths `soc`, and symmetric matrices of the orders `psd`, stored whole and unscaled.
    """

    def __init__(self, problem: ConicProblem) -> None:
        self.problem = problem
        self.constraints = sorted(problem.constraints, key=lambda row: list(Cone).index(row.cone))
        self.constant = problem.constant
        sizes = problem.variables.items()
        self.c = np.concatenate([[], *(problem.cost.get(name, np.zeros(n)) for name, n in sizes)])
        self.g = np.concatenate([np.zeros(0), *(row.offset for row in self.constraints)])
        self.zero = sum(self._sizes(Cone.ZERO))
        self.nonnegative = sum(self._sizes(Cone.NONNEGATIVE))
        self.soc = self._sizes(Cone.NORM)
        self.psd = self._sizes(Cone.PSD)

    def _sizes(self, cone: Cone) -> list[int]:
        return [row.shape[0] for row in self.constraints if row.cone is cone]

    @cached_property
    def F(self) -> sparse.csc_array:
        blocks = [
            [
                sparse.csc_array(row.terms.get(name, (len(row.offset), size)))
                for name, size in self.problem.variables.items()
            ]
            for row in self.constraints
        ]
        if not blocks:
            return sparse.csc_array((0, len(self.c)))
        return sparse.block_array(blocks, format="csc")

    def blocks(self) -> Iterator[tuple[Constraint, slice]]:
        """Yield each constraint with its rows of F."""
        start = 0
        for row in self.constraints:
            yield row, slice(start, start + len(row.offset))
            start += len(row.offset)

    def packing(self, triangle: Callable[[int], tuple[Array, Array]]) -> sparse.csr_array:
        """Return the map from our rows to those of a solver that stores one triangle, times √2.

        `triangle(n)` lists its entries in order. The transpose maps its multipliers back.
        """
        parts = [sparse.eye_array(self.zero + self.nonnegative + sum(self.soc))]
        for n in self.psd:
            i, j = triangle(n)
            weights = np.tile(np.where(i == j, 0.5, np.sqrt(0.5)), 2)
            places = np.tile(np.arange(len(i)), 2), np.r_[i * n + j, j * n + i]
            parts.append(sparse.coo_array((weights, places), shape=(len(i), n * n)))
        return sparse.csr_array(sparse.block_diag(parts))

    def values(self, x: Array) -> dict[str, Array]:
        """Split x into the named variables."""
        sizes = self.problem.variables
        return dict(zip(sizes, np.split(x, np.cumsum(list(sizes.values()))[:-1]), strict=True))

    def duals(self, z: Array) -> dict[str, Array]:
        """Split z into the multipliers of the named constraints."""
        return {row.name: z[rows].reshape(row.shape) for row, rows in self.blocks()}


@dataclass(frozen=True, eq=False)
class RawSolution:
    """A back end's own account, which we check before believing.

    If it claims INFEASIBLE, `z` is the proof; if UNBOUNDED, `x` is. `message` is its own word.
    """

    claimed: Status
    x: Array | None = None
    z: Array | None = None
    iterations: int | None = None
    message: str = ""
