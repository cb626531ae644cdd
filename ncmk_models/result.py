"""What `solve` returns, whichever back end ran."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.conic.dimacs import DimacsErrors
from ncmk_solvers.minimax.certificate import Certificate
from ncmk_solvers.native.run import Step
from ncmk_solvers.options import Timings
from ncmk_solvers.status import Status

from .model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """The best point that a solve found, with our certificate for it.

    Attributes
    ----------
    status : Status
        "optimal" only if `gap` ≤ `tol`. `message` explains any other status.
    objective, lower_bound, gap : float
        The optimum lies between `lower_bound` and `objective`, which is the LMI's u/2.
    weights, alpha, bias
        σ, α and b. The model predicts Σ_i coefficients[i] k_σ(x_i, x) + bias.
    beta, gamma, delta
        With `weights` and `u`, a feasible point of the LMI. `gamma` is a number if the model has
        one equality.
    solver : str
        The method that ran, which for "auto" is the one that it picked.
    claimed : Status
        The back end's own verdict.
    history : list of (iteration, seconds, gap)
        For our own solvers.
    errors, values, cross_check
        For conic back ends: the DIMACS errors and the variables of their solution, and the
        relative distance between α from (β, γ, δ) and α from the LMI's dual matrix.
    """

    status: Status
    objective: float
    gap: float
    solver: str
    lower_bound: float = field(repr=False)
    weights: Array = field(repr=False)
    alpha: Array = field(repr=False)
    bias: float = field(repr=False)
    beta: Array = field(repr=False)
    gamma: Any = field(repr=False)
    delta: Array = field(repr=False)
    model: Model = field(repr=False)
    claimed: Status = field(repr=False)
    iterations: int | None = None
    timings: Timings = field(repr=False, default=Timings())
    message: str = ""
    history: Sequence[Step] = field(repr=False, default=())
    errors: DimacsErrors | None = field(repr=False, default=None)
    values: Mapping[str, Array] = field(repr=False, default_factory=dict)
    cross_check: float | None = field(repr=False, default=None)

    @classmethod
    def certified(cls, model: Model, point: Certificate, **details: Any) -> "Result":
        """Return the result that stands on this certificate."""
        return cls(
            model=model,
            objective=point.upper,
            lower_bound=point.lower,
            gap=point.gap,
            weights=point.sigma,
            alpha=point.alpha,
            bias=model.bias(point.gamma),
            beta=point.beta,
            gamma=float(point.gamma[0]) if len(point.gamma) == 1 else point.gamma,
            delta=point.delta,
            **details,
        )

    @property
    def u(self) -> float:
        """The LMI's objective."""
        return 2 * self.objective

    @property
    def coefficients(self) -> Array:
        """The signed coefficient of each training row, like LIBSVM's."""
        return self.model.problem.coefficients(self.alpha)

    def kept(self) -> dict[str, float]:
        """Return the kernels of nonzero weight by name, the largest first."""
        used = np.flatnonzero(self.weights)
        used = used[np.argsort(-abs(self.weights[used]), kind="stable")]
        names = self.model.problem.kernels.take(used).names
        return dict(zip(names, self.weights[used].tolist(), strict=True))
