"""The statistics of a report."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def shifted_geometric_mean(times: ArrayLike, shift: float) -> float:
    """Return exp(mean(log(t + shift))) − shift."""
    return float(shift * np.expm1(np.mean(np.log1p(np.asarray(times) / shift))))


def choose_shift(times: ArrayLike) -> float:
    """Return the power of ten at or below the median time, kept within 1 ms to 10 s."""
    return float(10 ** np.floor(np.log10(np.clip(np.median(np.asarray(times)), 1e-3, 10))))


def performance_profile(times: pd.DataFrame) -> pd.DataFrame:
    """Return the share y of problems that each solver solves within a factor x of the best.

    `times` has a row for each problem and a column for each solver, with NaN where unsolved.
    The points are the corners of the steps, from 1 to twice the worst factor.
    """
    ratios = times.div(times.min(axis=1), axis=0)
    end = 2 * ratios.max().max()
    points = [
        (solver, x, (own <= x).mean())
        for solver, own in ratios.items()
        for x in np.unique([1, *own.dropna(), end])
    ]
    return pd.DataFrame(points, columns=["solver", "x", "y"])


def growth_exponent(values: pd.Series) -> float:
    """Fit p in value ∝ Nᵖ to the three largest sizes N in the index. Fewer sizes give NaN."""
    last = values.dropna().sort_index().tail(3)
    if len(last) < 3:
        return np.nan
    return float(np.polyfit(np.log(last.index.to_numpy(float)), np.log(last.to_numpy()), 1)[0])
