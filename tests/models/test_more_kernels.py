"""Distance, string, graph and user kernels against their definitions, by brute force."""

import pickle
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse
from sklearn.metrics import pairwise

from ncmk_models import NCMKClassifier
from ncmk_models.kernels import (
    ChiSquared,
    Cosine,
    Custom,
    Diffusion,
    Laplacian,
    Spectrum,
    Subsequence,
    feature_bank,
    kernel_matrices,
)
from ncmk_solvers import InvalidInput
from support import blobs, with_products


def inner(maps, others):
    return np.array([[sum(w * b[u] for u, w in a.items() if u in b) for b in others] for a in maps])


def substrings(strings, k):
    return [Counter(s[i : i + k] for i in range(len(s) - k + 1)) for s in strings]


def subsequences(strings, k, decay):
    maps = [Counter() for _ in strings]
    for s, found in zip(strings, maps, strict=True):
        for at in combinations(range(len(s)), k):
            found[tuple(s[i] for i in at)] += decay ** (at[-1] - at[0] + 1)
    return maps


def words(n, letters, longest, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(longest + 1, size=n)
    return ["".join(letters[i] for i in rng.integers(len(letters), size=size)) for size in sizes]


def heat(graph, beta, weight="weight"):
    return linalg.expm(-beta * nx.laplacian_matrix(graph, weight=weight).toarray())


def odd_graph():
    graph = nx.MultiGraph(nx.grid_2d_graph(3, 3))
    graph.add_weighted_edges_from([("a", "b", 2.5), ("a", "b", 1), ("b", 7, 0.1), (7, "c", 0)])
    graph.add_edge("a", "a", weight=9)
    graph.add_node(frozenset("z"))
    return graph


@pytest.mark.parametrize("n", [9, 331])
@pytest.mark.parametrize(("d", "density"), [(1, 1), (7, 0.7), (400, 0.01)])
def test_numeric_kernels_on_dense_sparse_and_mixed_rows(n, d, density):
    rng = np.random.default_rng(n + d)
    X, Z = (rng.normal(size=(m, d)) * (rng.random((m, d)) < density) for m in (n, n + 2))
    for kernel, A, B, expected in [
        (Laplacian(), X, Z, pairwise.laplacian_kernel(X, Z)),
        (ChiSquared(0.3), abs(X), abs(Z), pairwise.chi2_kernel(abs(X), abs(Z), 0.3)),
        (Cosine(), X, Z, pairwise.cosine_similarity(X, Z)),
    ]:
        for left in (A, sparse.csr_array(A)):
            for right in (B, sparse.csr_matrix(B)):
                np.testing.assert_allclose(kernel(left, right), expected, atol=1e-12)


def test_very_wide_rows_stay_sparse_and_repeated_entries_add_up():
    X = sparse.csr_array(([1.0, -3.0, 5.0], [7, 7, 999_999], [0, 2, 3]), (2, 10**6))
    assert Laplacian(1.0)(X)[0, 1] == pytest.approx(np.exp(-7))


@pytest.mark.parametrize("letters", ["a", "ACGT", "ab\0é😀\ud800 cdefghijklmno"])
@pytest.mark.parametrize("k", [1, 2, 3, 6, 12])
def test_string_kernels(letters, k):
    X, Z = ["", *words(14, letters, 10)], words(9, letters + "?", 10, seed=1)
    for right in (X, Z):
        given = None if right is X else right
        assert (Spectrum(k)(X, given) == inner(substrings(X, k), substrings(right, k))).all()
        expected = inner(subsequences(X, k, 0.6), subsequences(right, k, 0.6))
        np.testing.assert_allclose(Subsequence(k, 0.6)(X, given), expected, rtol=1e-12)


def test_long_substrings_do_not_overflow():
    tail = "".join(map(chr, range(1000, 1254)))
    X = ["a" + tail, "b" + tail, tail]
    assert (Spectrum(70)(X) == inner(substrings(X, 70), substrings(X, 70))).all()
    for kernel in (Spectrum(10**30), Subsequence(10**30)):
        assert not kernel(X).any() and not kernel(["", ""]).any()


@pytest.mark.parametrize("beta", [0.01, 1, 50])
@pytest.mark.parametrize("weight", ["weight", None])
def test_diffusion(beta, weight):
    graph = odd_graph()
    nodes, expected = list(graph), heat(graph, beta, weight)
    found = Diffusion(graph, beta, weight)(nodes, nodes[::-2])
    np.testing.assert_allclose(found, expected[:, ::-2], atol=1e-12)


def test_normalized_diffusion():
    graph = nx.karate_club_graph()
    graph.add_node(34)
    expected = linalg.expm(-2 * nx.normalized_laplacian_matrix(graph).toarray())
    found = Diffusion(graph, 2, normalized=True)(np.arange(35.0)[:, None])
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_widths_share_a_decomposition_until_the_graph_changes(monkeypatch):
    calls, eigh = [], linalg.eigh
    monkeypatch.setattr(linalg, "eigh", lambda *a, **k: calls.append(1) or eigh(*a, **k))
    graph = nx.path_graph(5)
    kernels = [Diffusion(graph, beta) for beta in (1, 2, 3)]
    kernel_matrices(kernels, range(5))
    assert len(calls) == 1
    graph[0][1]["weight"] = 4
    assert kernels[0](range(5)) == pytest.approx(heat(graph, 1))
    graph.add_node(5)
    assert kernels[0](range(6)) == pytest.approx(heat(graph, 1))


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (ChiSquared(), [[1, -2]], "got -2"),
        (Laplacian(0), [[1]], "gamma"),
        (Spectrum(), ["abc", np.nan], "got nan, of type float"),
        (Subsequence(), [b"abc"], "of type bytes"),
        (Spectrum(0), ["abc"], "k must"),
        (Subsequence(2, 1.5), ["abc"], "decay"),
        (Subsequence(200, 0.01), ["ab" * 100], "range of float64"),
        (Diffusion(nx.path_graph(3)), [0, "1"], "'1' is not a node"),
        (Diffusion(nx.path_graph(3)), [[0, 1]], "not a node"),
        (Diffusion(nx.path_graph(3), -1), [0], "beta"),
        (Diffusion(nx.DiGraph([(0, 1)])), [0], "undirected"),
        (Diffusion(nx.Graph([(0, 1, {"weight": -1})])), [0], "weight -1"),
        (Diffusion(np.eye(2)), [0], "networkx graph"),
        (Diffusion(nx.path_graph(10_001)), [0], "limit"),
        (Custom("rbf"), [[1]], "needs a function"),
        (Custom(lambda X, Z: 1.0), [[1], [2]], "shape"),
        (Custom(lambda X, Z: X @ Z.T * np.nan), [[1], [2]], "not finite"),
        (Custom(lambda X, Z: X + 2 * Z.T), [[1], [2]], "not symmetric"),
        (Custom(lambda X, Z: abs(X - Z.T)), np.arange(1100), "not positive semidefinite"),
    ],
)
def test_bad_input(kernel, X, message):
    with pytest.raises(InvalidInput, match=message):
        kernel(X)


def same_initial(X, Z):
    return np.array([[s[:1] == t[:1] for t in Z] for s in X])


@pytest.mark.parametrize("n", [60, 340])
def test_products_of_numbers_text_and_nodes_in_one_frame(n):
    X, y = blobs(n + 330)
    rng, graph = np.random.default_rng(0), odd_graph()
    counts, at = rng.poisson(2.0, (len(y), 2)), rng.integers(len(graph), size=len(y))
    text = words(len(y), "abcdefghijklmnopqrstuvwxyz", 6)
    frame = pd.DataFrame(np.c_[X, counts], columns=list("abcdef"))
    frame["text"], frame["node"] = text, [list(graph)[i] for i in at]
    X = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0)
    pairs, triples = substrings(text, 2), subsequences(text, 3, 0.5)
    cases = [
        (Laplacian(columns=list("abcd")), pairwise.laplacian_kernel(X[:n], X)),
        (Cosine(columns=slice(4)), pairwise.cosine_similarity(X[:n], X)),
        (ChiSquared(columns=["e", "f"]), pairwise.chi2_kernel(counts[:n], counts, 0.5)),
        (Spectrum(2, columns="text"), inner(pairs[:n], pairs)),
        (Subsequence(columns="text"), inner(triples[:n], triples)),
        (Diffusion(graph, columns="node"), heat(graph, 1)[np.ix_(at[:n], at)]),
        (Custom(same_initial, columns="text"), same_initial(text[:n], text) * 1.0),
    ]
    model = NCMKClassifier([kernel for kernel, _ in cases], normalize=None).fit(frame[:n], y[:n])
    K = with_products([K for _, K in cases])
    v = model.dual_coef_[0]
    expected = model.kernel_weights_ @ (v @ K[:, model.support_]) + model.intercept_
    found = pickle.loads(pickle.dumps(model)).decision_function(frame)
    np.testing.assert_allclose(found, expected, atol=1e-8)
    # Unkept kernels leave no mark on predictions, but do on the optimum.
    reference = NCMKClassifier("precomputed").fit([K[:, :n] for _, K in cases], y[:n])
    assert model.kernel_weights_ == pytest.approx(reference.kernel_weights_, abs=0.02)


@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.csr_array])
def test_own_function_fits_like_the_built_in_kernel(form):
    X, y = blobs(1100)
    own = Custom(lambda X, Z: pairwise.rbf_kernel(X, Z, 0.3))
    model = NCMKClassifier([own], standardize=False).fit(form(X), y)
    expected = model.dual_coef_[0] @ pairwise.rbf_kernel(X[model.support_], X, 0.3)
    assert model.decision_function(form(X)) == pytest.approx(expected + model.intercept_)


def test_feature_bank():
    X = blobs(20, 3)[0]
    X[:, 1] = 5
    assert len(feature_bank(X)) == len(feature_bank(sparse.csr_array(X))) == 13 * 3
    frame = pd.DataFrame(X, columns=list("abc"))
    matrices = kernel_matrices(feature_bank(frame, [2], [3]), frame.assign(note="x"), None)
    assert len(matrices) == 6
    assert matrices["gauss(0.125)[c]"] == pytest.approx(pairwise.rbf_kernel(X[:, 2:], gamma=1 / 8))
    assert matrices["poly3[a,b,c]"] == pytest.approx((1 + X @ X.T) ** 3)


def test_a_fitted_model_ignores_later_changes_to_the_graph():
    graph = nx.path_graph(8)
    clf = NCMKClassifier([Diffusion(graph)]).fit([0, 1, 6, 7], [0, 0, 1, 1])
    before = clf.decision_function([2, 5])
    graph.add_edge(2, 7, weight=9)
    assert clf.decision_function([2, 5]) == pytest.approx(before)
    assert clf.fit([0, 1, 6, 7], [0, 0, 1, 1]).predict([2]) == 1
