"""What the studies share."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from ncmk_solvers.arrays import Array

from ..datasets import load

T = TypeVar("T")
Table = tuple[str, str, pd.DataFrame]
"""A title, a note, and the figures."""


def signed(data: str) -> tuple[Array, Array]:
    """Return the raw features, and labels of which the one that sorts last is +1."""
    X, labels = load(data)
    return X, np.where(labels == np.unique(labels)[-1], 1.0, -1.0)


def sample(data: str, rows: int | None) -> tuple[Array, Array]:
    """Return a seeded sample of the rows, standardised. Zero or None takes them all."""
    X, y = signed(data)
    chosen = np.random.default_rng(0).permutation(len(y))[: rows or None]
    return scale(X[chosen]), y[chosen]


def timed(job: Callable[[], T], repeats: int = 5) -> tuple[float, T]:
    """Return the median seconds and the result.

    The first call is an untimed warm-up, unless it takes so long that it is the only one.
    """
    times: list[float] = []
    while len(times) <= repeats and (sum(times) < 1.5 or (len(times) == 1 and times[0] < 8)):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:] or times)), result


def beside(ours: float, peer: float) -> dict[str, float]:
    """Return two times and their ratio, by column name."""
    return {"ours (s)": ours, "peer (s)": peer, "ours / peer": ours / peer}


def frame(rows: Sequence[dict[str, Any]], function: str) -> pd.DataFrame:
    """Return one task's arguments and measurements, a row for each call."""
    return pd.DataFrame(
        [r["arguments"] | r["measurements"] for r in rows if r["solver"] == function]
    )
