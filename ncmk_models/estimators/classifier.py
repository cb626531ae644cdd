"""The scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.status import Status
from ncmk_solvers.threads import own_threads

from ..hadamard import Products, all_terms
from ..kernels import Gaussian, Kernel, Linear, Polynomial
from ..kernels.base import Pair, named_grams
from ..kernels.normalize import learn_scaling
from ..solving import solve
from ..variants import classifier_model


class NCMKClassifier(ClassifierMixin, BaseEstimator):
    """A binary SVM whose kernel is a learnt sum of base kernels and their products."""

    def __init__(
        self,
        kernels: Sequence[Kernel] | None = None,
        *,
        order: int = 2,
        margin: str = "l1",
        C: float = 1.0,
        standardize: bool = True,
        normalize: str | None = "cosine",
        solver: str = "auto",
        tol: float = 1e-3,
    ) -> None:
        self.kernels = kernels
        self.order = order
        self.margin = margin
        self.C = C
        self.standardize = standardize
        self.normalize = normalize
        self.solver = solver
        self.tol = tol

    def fit(self, X: Any, y: Any) -> "NCMKClassifier":
        X, y = validate_data(self, X, y, dtype=float)
        self.classes_, index = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InvalidInput(f"y must hold two classes, but holds {self.classes_.tolist()}.")
        self._scaler = StandardScaler(with_mean=self.standardize, with_std=self.standardize)
        X = self._scaler.fit_transform(X)
        self._kernels = self.kernels or [Polynomial(), Gaussian(), Linear()]
        grams = named_grams(self._kernels, Pair(X, X))
        self._scalings = [learn_scaling(gram, self.normalize) for gram in grams]
        K = self._products(X, X)
        model = classifier_model(K, 2 * index - 1, self.margin, self.C)
        result = solve(model, self.solver, tol=self.tol)
        if not np.isfinite(result.objective):
            raise InvalidInput(result.message)
        if result.status is not Status.OPTIMAL:
            warnings.warn(result.message, ConvergenceWarning, stacklevel=2)
        self.kernel_weights_, self.kernel_names_ = result.weights, K.names
        self.duality_gap_ = result.gap
        self.support_ = np.flatnonzero(result.alpha)
        self.support_vectors_ = X[self.support_]
        self.dual_coef_ = result.coefficients[None, self.support_]
        self.intercept_ = np.array([result.bias])
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        X = self._scaler.transform(validate_data(self, X, dtype=float, reset=False))
        K = self._products(self.support_vectors_, X)
        with own_threads():
            return K.predict(self.kernel_weights_, self.dual_coef_[0]) + self.intercept_

    def predict(self, X: Any) -> Array:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def _products(self, left: Array, right: Array) -> Products:
        grams = named_grams(self._kernels, Pair(left, right))
        grams = [scaling.apply(gram) for scaling, gram in zip(self._scalings, grams, strict=True)]
        return Products(grams, all_terms(len(grams), self.order))
