"""The abstract conic model: named variables and constraints, independent of any solver."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from ..arrays import Array, Matrix


class Cone(Enum):
    """Where a constraint's value must lie, in the order that the standard form keeps."""

    ZERO = "zero"
    NONNEGATIVE = "nonnegative"
    NORM = "norm"
    """(t, x) with ‖x‖ ≤ t, in the constraint's `norm`."""
    PSD = "psd"
    """A symmetric matrix, stored whole."""


@dataclass(frozen=True, eq=False)
class Constraint:
    """Σ terms[name] @ variable[name] + offset lies in `cone`. `text` says so to a reader."""

    name: str
    cone: Cone
    terms: Mapping[str, Matrix]
    offset: Array
    text: str = ""
    norm: float = 2.0

    @property
    def shape(self) -> tuple[int, ...]:
        size = len(self.offset)
        return (math.isqrt(size),) * 2 if self.cone is Cone.PSD else (size,)

    def value(self, point: Mapping[str, Array]) -> Array:
        """Return the constrained vector or matrix at `point`."""
        total = sum((M @ point[name] for name, M in self.terms.items()), self.offset)
        return total.reshape(self.shape)

    def __str__(self) -> str:
        return self.text or f"{self.name}: {self.cone.value}, {' × '.join(map(str, self.shape))}"


@dataclass(frozen=True, eq=False, repr=False)
class ConicProblem:
    """Minimise Σ cost[name]'variable[name] + constant, subject to the constraints.

    `variables` maps each name to its length. `title`, `goal` and `legend` are for printing.
    """

    variables: Mapping[str, int]
    cost: Mapping[str, Array]
    constraints: Sequence[Constraint]
    constant: float = 0.0
    title: str = "Conic problem"
    goal: str = "minimise    c'x"
    legend: Sequence[str] = ()

    def constraint(self, name: str) -> Constraint:
        """Return the constraint of this name."""
        return {constraint.name: constraint for constraint in self.constraints}[name]

    def __repr__(self) -> str:
        lines = [self.title, "", self.goal]
        rows = [row for constraint in self.constraints for row in str(constraint).splitlines()]
        sizes = [f"{name} ({size})" for name, size in self.variables.items()]
        for label, block in (("subject to", rows), ("where", self.legend)):
            lines += [f"{'' if i else label:<12}{row}" for i, row in enumerate(block)]
        return "\n".join([*lines, f"{'variables':<12}{', '.join(sizes)}"])
