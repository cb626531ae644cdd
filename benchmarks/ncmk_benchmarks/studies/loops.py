"""The hot loops on one core, each beside what BLAS or memory allows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ncmk_models import hadamard_products
from ncmk_models.hadamard import Products, all_terms
from ncmk_models.kernels.bank import Bank
from ncmk_models.kernels.numeric import PAPER
from ncmk_solvers.native.smo import smo
from ncmk_solvers.threads import own_threads

from .common import sample, timed

_ROWS, _BLOCK, _STEPS = 4000, 1000, 500


def loops(loop: str) -> dict[str, Any]:
    """Return the nanoseconds for each entry that the loop visits, and those of its limit."""
    X, y = sample("spambase", _ROWS)
    grams = Bank.fit(PAPER, X, None, False, "cosine", None)[1]
    base = [gram.block() for gram in grams]
    computed, stored = Products(grams, all_terms(3, 2)), hadamard_products(base)
    inner, Z, out = X @ X.T / 100, X.T.copy(), np.empty((_ROWS, _ROWS))
    Q, signs = base[1][:_BLOCK, :_BLOCK].copy(), y[:_BLOCK]
    box = np.minimum(signs, 0), np.maximum(signs, 0)

    def steps() -> None:
        taken = smo(Q, 0 * signs, signs.copy(), *box, np.array([0, _BLOCK]), 0.0, _STEPS)[0]
        if taken < _STEPS:
            raise RuntimeError("SMO converged before all of its steps were timed.")

    cases: dict[str, tuple[Callable[[], Any], Callable[[], Any], str, int]] = {
        "six kernels from features": (
            lambda: computed.apply(y),
            lambda: (np.matmul(X, Z, out=out), np.exp(inner, out=out)),
            "one matrix product and one exp",
            _ROWS**2,
        ),
        "six kernels from matrices": (
            lambda: stored.apply(y),
            lambda: [K @ y for K in base],
            "reading three matrices",
            _ROWS**2,
        ),
        "one SMO step": (
            steps,
            lambda: Q[: 2 * _STEPS] @ signs,
            "reading two rows",
            _STEPS * _BLOCK,
        ),
    }
    ours, limit, what, entries = cases[loop]
    with own_threads(1):
        spent, least = (1e9 * timed(job)[0] / entries for job in (ours, limit))
    return {"ours (ns)": spent, "limit (ns)": least, "the limit is": what}
