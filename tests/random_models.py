"""Seeded classification problems of every awkward kind."""

import numpy as np

from ncmk_models import hard_margin, soft_margin_l1, soft_margin_l2
from support import paper_kernels, with_products


def random_case(seed, largest=120):
    """Return the model, and the arguments of `independent_gap` apart from the result."""
    rng = np.random.default_rng(seed)
    n, d = int(rng.integers(6, largest)), int(rng.integers(1, 12))
    X = rng.normal(size=(n, d))
    if rng.random() < 0.3:
        X *= 10.0 ** rng.uniform(-1, 1, d)
    score = X[:, 0] / X[:, 0].std() + rng.choice([0, 0.3, 2]) * rng.normal(size=n)
    y = np.where(score > np.quantile(score, rng.choice([0.5, 0.5, 0.8, 0.97])), 1.0, -1.0)
    margin = rng.choice(["l1", "l1", "l1", "l2", "hard"])
    if rng.random() < 0.3:
        copies = rng.integers(n, size=n // 2)
        flips = rng.choice([1, 1, 1, 1 if margin == "hard" else -1], len(copies))
        X, y = np.vstack([X, X[copies]]), np.append(y, y[copies] * flips)

    K = with_products(paper_kernels(X, 10 ** rng.uniform(-1.5, 1) / d, unit=rng.random() < 0.6))
    if rng.random() < 0.4:
        K = K[rng.integers(len(K), size=rng.integers(1, 5))]
    if rng.random() < 0.2:
        K = K * 10.0 ** rng.uniform(-5, 5, (len(K), 1, 1))
    C = 10 ** rng.uniform(-4, 6) if rng.random() < 0.4 else 10 ** rng.uniform(-1, 2)
    if margin == "hard":
        return hard_margin(K, y), {"K": K, "y": y, "margin": margin}
    build = soft_margin_l1 if margin == "l1" else soft_margin_l2
    return build(K, y, C), {"K": K, "y": y, "margin": margin, "C": C}
