"""`ncmk solve`: one model on several back ends, side by side."""

from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.registry import backend
from ncmk_solvers.status import Status

from ..hadamard import hadamard_products
from ..kernels import Gaussian, Linear, Polynomial, kernel_matrices
from ..model import Model
from ..solving import solve
from ..variants import classifier_model

_LMI_ROWS = 200
"""Unless solvers are named, the LMI is solved as well up to this many rows."""


def paper_model(file: Path | None, margin: str, C: float, order: int, rows: int | None) -> Model:
    """Return the model with the paper's three kernels on standardised features."""
    import pandas as pd
    from sklearn.datasets import load_breast_cancer
    from sklearn.preprocessing import scale

    if file is None:
        X, y = load_breast_cancer(return_X_y=True)
        rows = rows or _LMI_ROWS
    else:
        table = pd.read_csv(file)
        X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    chosen = np.sort(np.random.default_rng(0).permutation(len(y))[:rows])
    classes, index = np.unique(y[chosen], return_inverse=True)
    if len(classes) != 2:
        raise InvalidInput(f"The last column must hold two classes, not {len(classes)}.")
    base = kernel_matrices([Polynomial(), Gaussian(), Linear()], scale(X[chosen]))
    return classifier_model(hadamard_products(base, order), 2 * index - 1, margin, C)


def compare(model: Model, solvers: list[str], **options: Any) -> bool:
    """Print the results in columns, and tell whether all of them are optimal."""
    solvers = solvers or ["auto", "cvxopt"][: 1 + (model.problem.kernels.size <= _LMI_ROWS)]
    for name in solvers:
        backend(name)
    results = [solve(model, name, **options) for name in solvers]
    table = Table("", *(result.solver for result in results))
    for column in table.columns[1:]:
        column.justify = "right"
    table.add_row("status", *(result.status for result in results))
    table.add_row("objective", *(f"{result.objective:.7g}" for result in results))
    table.add_row("gap", *(f"{result.gap:.1e}" for result in results))
    table.add_row("iterations", *(str(result.iterations or "-") for result in results))
    table.add_row("seconds", *(f"{r.timings.total:.3f}" for r in results), end_section=True)
    for t, name in enumerate(model.kernel_names):
        table.add_row(name, *(f"{r.weights[t]:.4f}" if r.gap < np.inf else "-" for r in results))
    console = Console(markup=False, highlight=False)
    console.print(repr(model)[1:-1], table)
    for result in results:
        if result.message:
            console.print(f"{result.solver}: {result.message}")
    return all(result.status is Status.OPTIMAL for result in results)
