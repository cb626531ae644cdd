"""The scikit-learn outlier detector."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from ncmk_solvers.arrays import Array
from ncmk_solvers.minimax.weights import WeightSet

from ..kernels import Gaussian, Laplacian
from ..variants import one_class
from .base import KernelLearner


class NCMKOneClass(OutlierMixin, KernelLearner):
    """The one-class SVM with a learnt kernel. About a share `nu` of the training rows fall outside.

    The default kernels are the Gaussian and the Laplacian: only kernels that fade with distance
    put far points outside. The other parameters and attributes are those of `NCMKClassifier`.
    """

    _default_kernels = (Gaussian(), Laplacian())
    _default_normalize = "cosine"

    def __init__(
        self,
        kernels: Any = None,
        *,
        order: int = 2,
        nu: float = 0.5,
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
        self.nu = nu
        self.weights = weights
        self.standardize = standardize
        self.normalize = normalize
        self.solver = solver
        self.form = form
        self.tol = tol
        self.time_limit = time_limit
        self.cache_size = cache_size
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the weights and the boundary. `y` is ignored."""
        K, rows, weight = self._training(X, sample_weight)
        build = partial(one_class, nu=self.nu, sample_weight=weight[rows], weights=self.weights)
        (machine,) = self._solve(K, [(np.arange(len(rows)), build)])
        # Free support vectors lie on the boundary. Rounding should not decide their side.
        self._keep([replace(machine, bias=machine.bias + 1e-9 * abs(machine.bias))], rows)
        return self

    @property
    def offset_(self) -> float:
        return -float(self.intercept_[0])

    def decision_function(self, X: Any) -> Array:
        """Return the signed distance to the boundary, positive inside."""
        return self._decisions(X)[0]

    def score_samples(self, X: Any) -> Array:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Array:
        """Return +1 for rows inside the boundary and −1 for outliers."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
