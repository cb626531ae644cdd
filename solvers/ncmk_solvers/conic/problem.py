"""The abstract conic model: named variables and constraints, independent of any solver."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from numbers import Real

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix
from ..errors import InvalidInput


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
    """Σ terms[name] @ variable[name] + offset lies in `cone`. `text` says so to a reader.

    PICOS rounds `norm` to a fraction whose denominator is at most 1000.
    """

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

    def check(self) -> None:
        """Refuse a problem that is empty, misshapen, not real and finite, or not symmetric."""
        if min(self.variables.values(), default=0) < 1:
            raise InvalidInput("The problem needs variables, each of length 1 or more.")
        for name, count in Counter(row.name for row in self.constraints).items():
            if count > 1:
                raise InvalidInput(f"{count} constraints are named {name!r}. Rename all but one.")
        for c in self.cost.values():
            _require_real("The objective", c, 1)
        cost = {name: c[None, :] for name, c in self.cost.items()}
        self._check_terms("The objective", cost, np.array([self.constant]))
        for row in self.constraints:
            label, size = f"The constraint {row.name!r}", len(row.offset)
            self._check_terms(label, row.terms, row.offset)
            if not isinstance(row.cone, Cone):
                raise InvalidInput(f"{label} needs a Cone, such as Cone.ZERO, not {row.cone!r}.")
            if not (isinstance(row.norm, Real) and row.norm >= 1):
                raise InvalidInput(f"{label} needs a norm of at least 1, not {row.norm!r}.")
            if size < 1 + (row.cone is Cone.NORM) or math.prod(row.shape) != size:
                raise InvalidInput(f"{label} has {size} rows, which its cone cannot hold.")
            if row.cone is Cone.PSD:
                mirror = np.arange(size).reshape(row.shape).T.ravel()
                for M in (row.offset, *row.terms.values()):
                    M = sparse.csr_array(M) if sparse.issparse(M) else M
                    if abs(M[mirror] - M).max() > 1e-10 * abs(M).max():
                        raise InvalidInput(f"{label} is not symmetric. Give both triangles.")

    def _check_terms(self, label: str, terms: Mapping[str, Matrix], offset: Array) -> None:
        _require_real(label, offset, 1)
        for name, M in terms.items():
            _require_real(label, M, 2)
            if name not in self.variables:
                raise InvalidInput(f"{label} uses {name!r}. Add it to the variables.")
            if M.shape != (shape := (len(offset), self.variables[name])):
                raise InvalidInput(f"{label} needs shape {shape} for {name!r}, not {M.shape}.")

    def __repr__(self) -> str:
        lines = [self.title, "", self.goal]
        rows = [row for constraint in self.constraints for row in str(constraint).splitlines()]
        sizes = [f"{name} ({size})" for name, size in self.variables.items()]
        for label, block in (("subject to", rows), ("where", self.legend)):
            lines += [f"{'' if i else label:<12}{row}" for i, row in enumerate(block)]
        return "\n".join([*lines, f"{'variables':<12}{', '.join(sizes)}"])


def _require_real(label: str, M: Matrix, ndim: int) -> None:
    is_array = isinstance(M, np.ndarray) or (ndim == 2 and sparse.issparse(M))
    if not (is_array and M.ndim == ndim and M.dtype.kind in "biuf"):
        raise InvalidInput(f"{label} needs real arrays: 2-D terms, and 1-D offsets and costs.")
    if not np.isfinite(sparse.coo_array(M).data if sparse.issparse(M) else M).all():
        raise InvalidInput(f"{label} holds NaN or infinity. Use finite numbers.")
