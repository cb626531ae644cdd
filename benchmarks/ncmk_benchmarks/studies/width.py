"""Each estimator with its default kernels, beside its single-kernel peer."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR, OneClassSVM

from ncmk_models import ConstrainedSimplex, LpBall, NCMKClassifier, NCMKOneClass, NCMKRegressor

from .common import Table, beside, frame, timed


def _estimators(case: str) -> tuple[Any, Any]:
    pairs = {
        "2-norm": (NCMKClassifier(margin="l2"), SVC()),
        "hard": (NCMKClassifier(margin="hard"), SVC(C=1e6)),
        "ball": (NCMKClassifier(weights=LpBall(2)), SVC()),
        "constrained": (NCMKClassifier(weights=ConstrainedSimplex(np.eye(10), [0.3] * 10)), SVC()),
        "probabilities": (NCMKClassifier(probability=True), SVC(probability=True)),
        "regression": (NCMKRegressor(), SVR()),
        "one class": (NCMKOneClass(), OneClassSVM()),
    }
    return pairs.get(case, (NCMKClassifier(), SVC()))


def _data(case: str, rows: int) -> tuple[Any, Any]:
    if case == "regression":
        X, y = make_friedman1(rows, noise=1, random_state=0)
        return scale(X), scale(y)
    if case == "digits":
        X, y = load_digits(return_X_y=True)
        return scale(X[:rows]), y[:rows]
    if case == "sparse":
        X = sparse.csr_matrix(
            sparse.random(rows, 10_000, 0.005, random_state=np.random.default_rng(0))
        )
        return X, X @ np.sin(np.arange(10_000)) > 0
    width, classes = 10_000 if case == "wide" else 20, 6 if case == "six classes" else 2
    X, y = make_classification(
        rows, width, n_informative=8, n_classes=classes, flip_y=0.05, random_state=1
    )
    return scale(X), y


def fit(case: str, rows: int) -> dict[str, float]:
    X, y = _data(case, rows)
    # scikit-learn is retiring SVC(probability=True), which is still the nearest peer.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return beside(*(timed(partial(model.fit, X, y), 40)[0] for model in _estimators(case)))


def tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    note = "Ten kernels (three for one class) against one RBF kernel in SVC, SVR or OneClassSVM."
    return [("Default estimators", note, frame(rows, "fit"))] if rows else []
