"""A change of units on the way to a back end, and its inverse.

Conic solvers start near the identity, and their tolerances turn absolute below one. So they do
best where the solution and the objective are of size one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..arrays import Array
from .problem import ConicProblem, Constraint
from .standard import RawSolution, StandardForm


@dataclass(frozen=True, eq=False)
class Units:
    """What a back end should see as one: of the objective, and of variables and rows by name.

    A constraint's units must map its cone onto itself: one number, or dd' for a matrix. `other`
    serves for every name that is not listed, such as those that PICOS adds.
    """

    objective: float
    variables: Mapping[str, float]
    constraints: Mapping[str, float | Array]
    other: float = 1.0

    def apply(self, form: StandardForm) -> StandardForm:
        """Return the same problem in these units."""

        def converted(row: Constraint) -> Constraint:
            units = self._rows(row)
            terms = {
                name: sparse.diags_array(self._variable(name) / units) @ M
                for name, M in row.terms.items()
            }
            return replace(row, terms=terms, offset=row.offset / units)

        p, rows = form.problem, list(map(converted, form.constraints))
        cost = {name: c * (self._variable(name) / self.objective) for name, c in p.cost.items()}
        return StandardForm(ConicProblem(p.variables, cost, rows, p.constant / self.objective))

    def undo(self, form: StandardForm, raw: RawSolution) -> RawSolution:
        """Turn a point or a ray of `apply(form)` into one of `form`."""
        sizes = form.problem.variables
        columns = np.repeat(list(map(self._variable, sizes)), list(sizes.values()))
        rows = np.concatenate(list(map(self._rows, form.constraints)))
        x = None if raw.x is None else raw.x * columns
        z = None if raw.z is None else raw.z * (self.objective / rows)
        return replace(raw, x=x, z=z)

    def _variable(self, name: str) -> float:
        return self.variables.get(name, self.other)

    def _rows(self, row: Constraint) -> Array:
        return np.broadcast_to(self.constraints.get(row.name, self.other), row.shape).ravel()
