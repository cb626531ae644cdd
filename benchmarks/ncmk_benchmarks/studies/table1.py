"""Table I of the NCMK paper (Li and Sun), over many splits, with C chosen on the training part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import GridSearchCV, train_test_split

from ncmk_models import NCMKClassifier
from ncmk_models.kernels import Gaussian, Linear, Polynomial

from .common import Table, frame, signed

METHODS = ["K1", "K2", "K3", "MKL", "NCMK"]
PUBLISHED = {
    "breast_cancer": [0.964, 0.885, 0.874, 0.964, 0.978],
    "heart": [0.783, 0.590, 0.843, 0.876, 0.895],
    "sonar": [0.620, 0.720, 0.604, 0.720, 0.753],
}
_EPSILON = {"breast_cancer": 1.0, "heart": 1.0, "sonar": 2.5}
_TEST_SHARE = 0.2


def split(data: str, features: str, seed: int) -> dict[str, float]:
    """Return each method's test accuracy on one random split."""
    X, X_test, y, y_test = train_test_split(*signed(data), test_size=_TEST_SHARE, random_state=seed)
    base = [Polynomial(), Gaussian(_EPSILON[data]), Linear()]
    choices = [([kernel], 1) for kernel in base] + [(base, 1), (base, 2)]
    accuracy = {}
    for name, (kernels, order) in zip(METHODS, choices, strict=True):
        model = NCMKClassifier(kernels, order=order, standardize=features == "standardised")
        search = GridSearchCV(model, {"C": [0.1, 1, 10, 100]}, cv=3, error_score="raise")
        accuracy[name] = search.fit(X, y).score(X_test, y_test)
    return accuracy


def corrected_t_test(differences: Any) -> float:
    """Return the two-sided p of a paired t-test, corrected for overlapping training sets.

    Random splits of one data set are not independent, so the plain test is far too eager
    (Nadeau and Bengio, 2003).
    """
    n, variance = len(differences), np.var(differences, ddof=1)
    if not variance > 0:
        return 1.0 if np.mean(differences) == 0 else float("nan")
    error = np.sqrt(variance * (1 / n + _TEST_SHARE / (1 - _TEST_SHARE)))
    return float(2 * stats.t.sf(abs(np.mean(differences)) / error, n - 1))


def tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    """Return the accuracies beside the paper's, and the paired test of NCMK against MKL."""
    accuracies, tests = [], []
    for data, runs in frame(rows, "split").groupby("data") if rows else ():
        accuracies.append([data, "the paper", *(f"{x:.3f}" for x in PUBLISHED[str(data)])])
        for features, part in runs.groupby("features"):
            cells = (f"{part[name].mean():.3f} ± {part[name].std():.3f}" for name in METHODS)
            accuracies.append([data, features, *cells])
            gain = part["NCMK"] - part["MKL"]
            mean = round(gain.mean(), 4) + 0.0
            record = f"{(gain > 0).sum()} / {(gain == 0).sum()} / {(gain < 0).sum()}"
            tests.append(
                [
                    data,
                    features,
                    len(part),
                    mean,
                    record,
                    corrected_t_test(gain),
                ]
            )
    return [
        (
            "Table I: test accuracy",
            "Mean ± deviation over random 80/20 splits, with unit-diagonal kernels and C chosen "
            "from 0.1, 1, 10 and 100 by three folds of the training part.",
            pd.DataFrame(accuracies, columns=["data", "features", *METHODS]),
        ),
        (
            "NCMK against MKL",
            "A paired t-test, corrected for the overlap between splits.",
            pd.DataFrame(
                tests,
                columns=["data", "features", "splits", "mean gain", "wins / ties / losses", "p"],
            ),
        ),
    ]
