"""The plots show the numbers of the fit."""

import numpy as np
import pytest

from ncmk_models import (
    NCMKClassifier,
    hadamard_products,
    plot_gaps,
    plot_weights,
    soft_margin_l1,
    solve,
)
from support import blobs, paper_kernels

Figure = pytest.importorskip("matplotlib.figure").Figure
X, y = blobs(30)
MODEL = soft_margin_l1(hadamard_products(paper_kernels(X), names=["$\\bad$", "b", "c"]), y)


def test_weight_map():
    result = solve(MODEL)
    ax = plot_weights(result, Figure().subplots())
    assert np.array_equal(
        ax.images[0].get_array(), result.weights[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
    )
    ax.figure.draw_without_rendering()
    clf = NCMKClassifier().fit(X, np.arange(30) % 3)
    grid = plot_weights(clf, Figure().subplots(), sub_problem=1).images[0].get_array()
    assert grid.diagonal().tolist() == clf.kernel_weights_[1, :4].tolist()


def test_gap_curves():
    results = {"$\\bad$": solve(MODEL), "cvxopt": solve(MODEL, "cvxopt")}
    ax = plot_gaps(results, Figure().subplots())
    assert [len(line.get_xdata()) for line in ax.lines] == [results["$\\bad$"].iterations + 1, 1]
    ax.figure.draw_without_rendering()
