"""`ncmk solve`: one model on several back ends, side by side."""

from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from ncmk_solvers.registry import backend
from ncmk_solvers.status import Status

from ..model import Model
from ..solving import solve
from .output import print_json
from .paper import LMI_ROWS


def compare(model: Model, solvers: list[str], as_json: bool, **options: Any) -> bool:
    """Print the results, and tell whether all of them are optimal."""
    solvers = solvers or ["auto", "cvxopt"][: 1 + (model.problem.kernels.size <= LMI_ROWS)]
    for name in solvers:
        backend(name)
    results = [solve(model, name, **options) for name in solvers]
    if as_json:
        print_json({"model": repr(model)[1:-1], "results": [_facts(model, r) for r in results]})
    else:
        _print_columns(model, results)
    return all(result.status is Status.OPTIMAL for result in results)


def _facts(model: Model, result: Any) -> dict[str, Any]:
    names = ("solver", "status", "objective", "gap", "iterations", "message")
    weights = dict(zip(model.kernel_names, result.weights.tolist(), strict=True))
    facts = {name: getattr(result, name) for name in names}
    return {**facts, "seconds": result.timings.total, "weights": weights}


def _print_columns(model: Model, results: list[Any]) -> None:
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
