"""Time our solvers beside stock SDP solvers on the paper's LMI.

Usage: NCMK_DATA=folder python benchmarks/lmi_speed.py
"""

import os
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from ncmk_models import Model, hadamard_products, soft_margin_l1, solve
from ncmk_models.kernels import Gaussian, Linear, Polynomial, kernel_matrices


def data(name: str, n: int) -> tuple[dict[str, Any], Any]:
    table = pd.read_csv(Path(os.environ["NCMK_DATA"]) / f"{name}.csv").iloc[:n]
    labels = table.iloc[:, -1]
    X = scale(table.iloc[:, :-1].to_numpy(float))
    base = kernel_matrices([Polynomial(), Gaussian(), Linear()], X)
    return base, np.where(labels == labels.max(), 1, -1)


def ours(base: dict[str, Any], y: Any, solver: str) -> str:
    result = solve(soft_margin_l1(hadamard_products(base), y), solver)
    return f"{result.status} {result.objective:.7g} in {result.iterations} iterations"


def cvxpy_lmi(model: Model, solver: str) -> str:
    p = model.problem
    y, n = p.signs, len(p.signs)
    sigma = cp.Variable(len(p.kernels), nonneg=True)
    beta, delta = cp.Variable(n, nonneg=True), cp.Variable(n, nonneg=True)
    gamma, u = cp.Variable(), cp.Variable()
    G = sum(sigma[t] * (K * np.outer(y, y)) for t, K in enumerate(p.kernels.dense()))
    r = cp.reshape(1 + beta + gamma * y - delta, (n, 1), order="F")
    corner = cp.reshape(u - 2 * p.upper @ delta, (1, 1), order="F")
    problem = cp.Problem(
        cp.Minimize(u), [cp.bmat([[G, r], [r.T, corner]]) >> 0, cp.sum(sigma) == 1]
    )
    problem.solve(
        solver=solver, **({"epsilonStar": 1e-6, "epsilonDash": 1e-6} if solver == "SDPA" else {})
    )
    return f"{problem.status} {problem.value / 2:.7g}"


def timed(label: str, job: Callable[[], str], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        said = job()
        times.append(time.perf_counter() - started)
    print(f"{label:<32}{np.median(times):9.3f} s  {said}", flush=True)
    return float(np.median(times))


def main() -> None:
    timed("breast cancer 546, cvxopt", partial(ours, *data("breast_cancer", 546), "cvxopt"))
    print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    for n in (100, 200, 300):
        tuned, stock = (
            timed(f"pima {n}, {solver}", partial(ours, *data("pima", n), solver))
            for solver in ("cvxopt", "cvxopt-stock")
        )
        print(f"  ratio {stock / tuned:.1f}")
    base, y = data("pima", 500)
    fast = timed("pima 500, auto", partial(ours, base, y, "auto"), repeats=7)
    model = soft_margin_l1(hadamard_products(base), y)
    print(
        f"  ratio {timed('pima 500, CVXPY + SDPA', partial(cvxpy_lmi, model, 'SDPA')) / fast:.0f}"
    )


if __name__ == "__main__":
    main()
