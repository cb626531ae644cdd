"""Table 1 of SimpleMKL (Rakotomamonjy, Bach, Canu and Grandvalet, 2008)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from ncmk_models import soft_margin_l1, solve
from ncmk_models.kernels import feature_bank

from .common import Table, frame, signed

# Accuracy in per cent and kernels kept, for SILP and then for SimpleMKL.
PUBLISHED = {
    "liver": ((65.9, 10.6), (65.9, 11.2)),
    "pima": ((76.5, 11.6), (76.5, 14.7)),
    "ionosphere": ((91.7, 21.6), (91.5, 23.6)),
    "wpbc": ((76.8, 13.7), (76.7, 15.8)),
    "sonar": ((80.5, 33.5), (80.6, 36.7)),
}


def split(data: str, method: str, seed: int) -> dict[str, Any]:
    """Train on one random 70% at C = 100 to a gap of 0.01, with kernels of unit trace."""
    X, X_test, y, y_test = train_test_split(*signed(data), test_size=0.3, random_state=seed)
    scaler = StandardScaler().fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)
    kernels = feature_bank(X)

    def matrix(t: int, rows: Any) -> Any:
        columns = slice(None) if kernels[t].columns is None else [kernels[t].columns]
        return kernels[t](rows[:, columns], X[:, columns])

    K = np.array([matrix(t, X) for t in range(len(kernels))])
    traces = np.einsum("tii->t", K)
    K /= traces[:, None, None]
    solve(soft_margin_l1(K[:20], y, 100), method, max_iterations=1)  # Warms up.
    result = solve(soft_margin_l1(K, y, 100), method, tol=0.01)
    kept = np.flatnonzero(result.weights)
    combined = sum(result.weights[t] / traces[t] * matrix(int(t), X_test) for t in kept)
    return {
        "accuracy %": 100
        * np.mean(np.sign(combined @ result.coefficients + result.bias) == y_test),
        "kept": len(kept),
        "iterations": result.iterations,
        "seconds": result.timings.total,
        "certified": result.status == "optimal",
    }


def tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    """Return the means over the splits, beside the published ones."""
    if not rows:
        return []
    groups = frame(rows, "split").drop(columns="seed").groupby(["data", "method"])
    means = groups.mean().assign(splits=groups.size(), certified=groups["certified"].sum())
    means.insert(1, "deviation", groups["accuracy %"].std())
    published = np.array([PUBLISHED[data][method != "silp"] for data, method in means.index])
    means.insert(2, "published %", published[:, 0])
    means.insert(4, "published kept", published[:, 1])
    note = "Means over random 70/30 splits. auto stands beside the published SimpleMKL figures."
    return [("SimpleMKL's Table 1", note, means.reset_index())]
