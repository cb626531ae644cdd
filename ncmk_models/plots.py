"""Plots of learnt weights and of convergence. They need matplotlib, from the `bench` extra."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ncmk_solvers.errors import BackendUnavailable, InvalidInput

from .result import Result

_MOST = 24
"""Base kernels on the map. Beyond this many, it shows those with the most weight."""
_PLAIN = {"parse_math": False}


def plot_weights(fitted: Any, ax: Any = None, *, sub_problem: int | None = None) -> Any:
    """Draw the weights as an M × M map: base kernels on the diagonal, their products off it.

    `fitted` is a `Result` or an estimator. With several classes the map shows the mean over the
    sub-problems, unless `sub_problem` picks one. Returns the axes.
    """
    if isinstance(fitted, Result):
        kernels: Any = fitted.model.problem.kernels
        weights, names, terms = fitted.weights, kernels.names, kernels.terms
    else:
        every = np.atleast_2d(fitted.kernel_weights_)
        weights = every.mean(axis=0) if sub_problem is None else every[sub_problem]
        names, terms = fitted.kernel_names_, fitted._terms
    order, M = (terms >= 0).sum(axis=1), terms.max() + 1
    first, second = terms[order <= 2, 0], terms[order <= 2].max(axis=1)
    grid = np.full((M, M), np.nan)
    grid[first, second] = grid[second, first] = weights[order <= 2]
    mass = np.nansum(abs(grid), axis=1)
    shown = np.sort(np.argsort(-mass, kind="stable")[:_MOST])
    shown = shown if M <= _MOST else shown[mass[shown] > 0]
    grid, labels = grid[np.ix_(shown, shown)], [names[m] for m in shown]

    ax = ax or _new_axes(3.6 + 0.25 * len(shown), 2.8 + 0.25 * len(shown))
    top, signed = np.nanmax(abs(grid), initial=1e-12), bool((grid < 0).any())
    image = ax.imshow(grid, cmap="RdBu" if signed else "Blues", vmin=-top * signed, vmax=top)
    ax.figure.colorbar(image, ax=ax, label="weight", shrink=0.8)
    ax.set_xticks(range(len(shown)), labels, rotation=45, ha="right", **_PLAIN)
    ax.set_yticks(range(len(shown)), labels, **_PLAIN)
    for i, j in np.argwhere(abs(grid) >= 0.005) if len(shown) <= 10 else ():
        colour = "white" if abs(grid[i, j]) > 0.6 * top else "black"
        ax.text(j, i, f"{grid[i, j]:.2f}", ha="center", va="center", color=colour)
    title = "Kernel weights" + f", {len(shown)} of {M} base kernels" * int(len(shown) < M)
    higher = abs(weights[order > 2]).sum()
    ax.set_title(title + f"\n({higher:.2f} more on products of three or more)" * int(higher > 0))
    return ax


def plot_gaps(results: Iterable[Result] | Mapping[str, Result], ax: Any = None) -> Any:
    """Draw each solve's gap against time, and return the axes.

    A dot marks the certified answer. Conic back ends have only that, since we see no iterates.
    """
    named = results.items() if isinstance(results, Mapping) else [(r.solver, r) for r in results]
    if not named:
        raise InvalidInput("There are no results to plot. Give a list or a dict of them.")
    ax = ax or _new_axes(6.4, 4.0)
    lines = []
    for _, result in named:
        points = [(step.seconds, step.gap) for step in result.history]
        seconds, gaps = np.array([*points, (result.timings.total, result.gap)]).T
        lines += ax.loglog(seconds, np.maximum(gaps, 1e-16), marker="o", markevery=[-1])
    for text in ax.legend(lines, [name for name, _ in named], frameon=False).get_texts():
        text.set(**_PLAIN)
    ax.set(xlabel="seconds", ylabel="relative duality gap")
    ax.grid(alpha=0.3)
    return ax


def _new_axes(width: float, height: float) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError:
        raise BackendUnavailable("Plots need matplotlib: pip install matplotlib") from None
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
