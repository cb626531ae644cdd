"""Our speed as ratios to a peer that is timed in the same process, on the same data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.svm import SVC

from ncmk_models import NCMKClassifier, Result, hadamard_products, soft_margin_l1, solve
from ncmk_models.hadamard import all_terms
from ncmk_models.kernels import feature_bank, kernel_matrices
from ncmk_models.kernels.numeric import PAPER
from ncmk_solvers.arrays import Array

from . import peers
from .common import Table, beside, frame, sample, timed

Figures = dict[str, Any]


def _ours(
    base: Any, y: Array, C: float, tol: float = 1e-3, order: int = 2, solver: str = "auto"
) -> tuple[float, Result]:
    """Time building and solving, input checks included. Only a certified answer counts."""
    seconds, result = timed(
        lambda: solve(soft_margin_l1(hadamard_products(base, order), y, C), solver, tol=tol)
    )
    if result.status != "optimal":
        raise RuntimeError(result.message)
    return seconds, result


def _against(ours: float, peer: float) -> Figures:
    return {"ours (s)": ours, "peer (s)": peer, "times faster": peer / ours}


def matrices(data: str, rows: int, C: float) -> Figures:
    X, y = sample(data, rows)
    base = list(kernel_matrices(PAPER, X).values())
    seconds, result = _ours(base, y, C)
    factors = [term[term >= 0] for term in all_terms(len(base), 2)]
    kept = [(w, term) for w, term in zip(result.weights, factors, strict=True) if w]

    def known_weights() -> None:
        total = None
        for weight, (first, *others) in kept:
            part = weight * base[first]
            for m in others:
                part *= base[m]
            total = part if total is None else np.add(total, part, out=total)
        SVC(kernel="precomputed", C=C).fit(total, y)

    return {"rows": len(y), **beside(seconds, timed(known_weights)[0])}


def features(data: str, rows: int, C: float) -> Figures:
    X, y = sample(data, rows)
    ours, svc = NCMKClassifier(PAPER, C=C), SVC(C=C, gamma=1 / X.shape[1])
    fits = [timed(partial(model.fit, X, y), 15)[0] for model in (ours, svc)]
    if ours.duality_gap_ > ours.tol:
        raise RuntimeError("The fit was not certified.")
    predictions = [timed(partial(model.predict, X[:5000]))[0] for model in (ours, svc)]
    return {
        "rows": len(y),
        **beside(*fits),
        "predict, times faster": predictions[1] / predictions[0],
    }


def small(data: str) -> Figures:
    return features(data, 200, 1.0)


def _bank(data: str, rows: int) -> tuple[Array, Array]:
    """Return SimpleMKL's kernels at mean diagonal 1, and the labels."""
    X, y = sample(data, rows)
    return np.array(list(kernel_matrices(feature_bank(X), X, "trace").values())), y


def many_kernels(data: str, rows: int) -> Figures:
    K, y = _bank(data, rows)
    K /= rows
    flat = K.reshape(-1, rows)
    return {
        "kernels": len(K),
        **beside(_ours(K, y, 100, order=1)[0], timed(lambda: flat @ y, 30)[0]),
    }


def many_products(data: str, rows: int) -> Figures:
    K, y = _bank(data, rows)
    seconds, result = _ours(K, y, 1)
    left = K.reshape(len(K), -1)[:, : rows * (rows + 1) // 2].copy()
    right = left.T.copy()
    return {"kernels": len(result.weights), **beside(seconds, timed(lambda: left @ right)[0])}


def sdp(data: str, rows: int) -> Figures:
    X, y = sample(data, rows)
    base = kernel_matrices(PAPER, X)
    (loose, _), (tight, result) = _ours(base, y, 1), _ours(base, y, 1, 1e-6)
    peer, objective = timed(lambda: peers.cvxpy_lmi(result.model, "sdpa", 1e-6))
    if abs(objective - result.objective) > 1e-5 * objective:
        raise RuntimeError(f"SDPA's objective is {objective}, and ours {result.objective}.")
    return {**_against(tight, peer), "times faster at 1e-3": peer / loose}


def kkt(data: str, rows: int, stock: bool = True) -> Figures:
    X, y = sample(data, rows)
    base = kernel_matrices(PAPER, X)
    seconds = _ours(base, y, 1, 1e-6, solver="cvxopt")[0]
    return (
        _against(seconds, _ours(base, y, 1, 1e-6, solver="cvxopt-stock")[0])
        if stock
        else {"ours (s)": seconds}
    )


def overhead(data: str, rows: int, solver: str) -> Figures:
    X, y = sample(data, rows)
    seconds, result = _ours(kernel_matrices(PAPER, X), y, 1, 1e-6, solver=solver)
    # CVXOPT breaks down in CVXPY at the 1e-7 that we ask of it, so there it gets an easier job.
    asked = {"sdpa": 1e-7, "cvxopt-stock": 1e-6}.get(solver, 1e-8)
    peer = timed(lambda: peers.cvxpy_lmi(result.model, solver, asked))[0]
    spent = result.timings
    return {
        **beside(seconds, peer),
        "overhead / solve": (spent.compile + spent.recover) / spent.solve,
    }


def baselines(data: str, rows: int, C: float, bank: bool = False) -> Figures:
    if bank:
        K, y = _bank(data, rows)
        base, order = K / rows, 1
    else:
        X, y = sample(data, rows)
        base, order = np.array(list(kernel_matrices(PAPER, X).values())), 2
    seconds = {
        name: _ours(base, y, C, order=order, solver=name)[0]
        for name in ("auto", "silp", "simplemkl")
    }
    return {f"{name} (s)": value for name, value in seconds.items()}


def mklpy(data: str, rows: int) -> Figures:
    X, y = sample(data, rows)
    base = kernel_matrices(PAPER, X)
    every = list(hadamard_products(base))
    return _against(_ours(base, y, 1)[0], timed(lambda: peers.easy_mkl(every, y))[0])


_TABLES = {
    "matrices": (
        "From matrices",
        "Peer: forming the weighted sum from known weights, and one SVC fit.",
    ),
    "features": (
        "From features",
        "Peer: one RBF SVC fit. Predictions are timed on up to 5,000 rows.",
    ),
    "small": ("Small fits", "Peer: one RBF SVC fit."),
    "many_kernels": ("Many kernels", "Peer: one product of the whole stack with a vector."),
    "many_products": (
        "Many products",
        "Peer: one product of the packed base kernels with their transpose.",
    ),
    "sdp": (
        "Against an SDP solver",
        "Peer: SDPA through CVXPY on the LMI. Ours is at a gap of 1e-6.",
    ),
    "kkt": ("Our KKT solver in CVXOPT", "Peer: cvxopt-stock. Both are at a gap of 1e-6."),
    "overhead": (
        "Back ends through us",
        "Peer: the same solver through CVXPY, at our tolerance; CVXOPT at ten times that.",
    ),
    "baselines": (
        "Against SILP and SimpleMKL",
        "Both run on our own SMO, to the same certified gap.",
    ),
    "mklpy": (
        "Against MKLpy",
        "Peer: EasyMKL, which solves an easier problem and has no certificate.",
    ),
    "loops": ("The hot loops", "On one core, for each entry visited, on 4,000 rows of spambase."),
}


def tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    """Return one table for each kind of comparison that ran."""
    rows = [
        r | {"measurements": r["measurements"] | {"peak (GB)": (r["peak_memory"] or 0) / 1e9}}
        for r in rows
    ]
    found = []
    for function, (title, note) in _TABLES.items():
        figures = frame(rows, function).drop(columns=["stock", "bank"], errors="ignore")
        if len(figures) > 1 and "ours / peer" in figures:
            ratios = figures["ours / peer"]
            note += (
                f" Geometric mean {np.exp(np.log(ratios).mean()):.2f}, worst {ratios.max():.2f}."
            )
        found += [(title, note, figures)] * bool(len(figures))
    return found
