"""Data, reference kernels and a certificate that share no code with the product."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def data_path(name):
    folder = os.environ.get("NCMK_DATA")
    if not folder:
        pytest.skip("needs the public data sets: set NCMK_DATA to their folder")
    return Path(folder) / name


def load(name):
    """Return the features, and labels of which the one that sorts last is +1."""
    table = pd.read_csv(data_path(name if "." in name else f"{name}.csv"))
    labels = table.iloc[:, -1].to_numpy()
    return table.iloc[:, :-1].to_numpy(float), np.where(labels == max(labels), 1.0, -1.0)


def standardise(X):
    spread = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)


def paper_kernels(X, gamma=None, unit=True):
    inner = X @ X.T
    squared = inner.diagonal()[:, None] + inner.diagonal() - 2 * inner
    kernels = [(1 + inner) ** 2, np.exp(-(gamma or 1 / X.shape[1]) * squared), inner]
    return [K / np.sqrt(np.outer(K.diagonal(), K.diagonal())) if unit else K for K in kernels]


def with_products(base):
    pairs = [K * other for i, K in enumerate(base) for other in base[i + 1 :]]
    return np.array([*base, *pairs])


def blobs(n=40, d=4, seed=0, noise=0.7):
    """Return two noisy classes with a curved boundary."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    score = X[:, 0] + X[:, 0] * X[:, -1] + noise * rng.normal(size=n)
    return X, np.where(score > np.median(score), 1.0, -1.0)


def independent_gap(K, y, result, margin="l1", C=1.0):
    """Return the classifier's duality gap from the textbook primal and dual."""
    sigma, alpha = result.weights, result.alpha
    assert sigma.min() >= 0 and sigma.sum() == pytest.approx(1, abs=1e-12)
    assert alpha.min() >= 0 and (margin != "l1" or (alpha <= C).all())
    assert abs(alpha @ y) <= 1e-11 * alpha.sum()
    K_v = np.asarray(K) @ (alpha * y)
    q = K_v @ (alpha * y) / 2
    margins = y * (sigma @ K_v + result.bias)
    slack = np.maximum(0, 1 - margins)
    lower, upper = alpha.sum() - q.max(), sigma @ q
    if margin == "hard":
        upper /= margins.min() ** 2
    elif margin == "l1":
        upper += np.sum(C * slack)
    else:
        lower, upper = lower - np.sum(alpha**2 / C) / 2, upper + np.sum(C * slack**2) / 2
    return (upper - lower) / upper
