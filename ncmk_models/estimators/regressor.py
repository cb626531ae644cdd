"""The scikit-learn regressor."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from ncmk_solvers.arrays import Array, vector
from ncmk_solvers.minimax.weights import WeightSet
from ncmk_solvers.options import require_positive

from ..variants import svr
from .base import KernelLearner, one_target_each


class NCMKRegressor(RegressorMixin, KernelLearner):
    """ε-support-vector regression with a learnt kernel.

    With `standardize`, the target is standardised too, so `C` and `epsilon` are in units of its
    standard deviation. Predictions and fitted attributes are in the target's own units. The other
    parameters and attributes are those of `NCMKClassifier`.
    """

    def __init__(
        self,
        kernels: Any = None,
        *,
        order: int = 2,
        C: float = 1.0,
        epsilon: float = 0.1,
        weights: WeightSet | None = None,
        standardize: bool = True,
        normalize: str | None = "auto",
        solver: str = "auto",
        form: str = "lmi",
        tol: float = 1e-3,
        time_limit: float | None = None,
        cache_size: float = 1000,
        verbose: bool | None = None,
    ) -> None:
        self.kernels = kernels
        self.order = order
        self.C = C
        self.epsilon = epsilon
        self.weights = weights
        self.standardize = standardize
        self.normalize = normalize
        self.solver = solver
        self.form = form
        self.tol = tol
        self.time_limit = time_limit
        self.cache_size = cache_size
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the weights and the regression. A zero sample weight drops the row."""
        require_positive(self.C, "C")
        K, rows, weight = self._training(X, sample_weight)
        y = vector(one_target_each(y, len(weight)), len(weight), "y")[rows]
        weight = weight[rows]
        mean, spread = float(np.average(y, weights=weight)), 1.0
        if self.standardize:
            spread = float(np.sqrt(np.average((y - mean) ** 2, weights=weight)))
            spread = spread if spread > 1e-13 * abs(mean) else 1.0
        target, C = (y - mean) / spread, self.C * weight
        build = partial(svr, y=target, C=C, epsilon=self.epsilon, weights=self.weights)
        (machine,) = self._solve(K, [(np.arange(len(y)), build)])
        coefficients, bias = spread * machine.coefficients, mean + spread * machine.bias
        self._keep([replace(machine, coefficients=coefficients, bias=bias)], rows)
        return self

    def predict(self, X: Any) -> Array:
        return self._decisions(X)[0]
