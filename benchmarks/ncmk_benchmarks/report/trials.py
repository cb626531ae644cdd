"""From recorded rows to trials: one solver on one problem, with its repeats merged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..store import Row
from .document import count, text

NOT_RUN = ("missing", "unlicensed", "unsupported")
"""Statuses that say nothing about a solver's speed, and so are never charged."""

CONDITIONS = ["machine", "threads", "tol"]
"""Times are pooled only where all of these agree."""

_LABELS = ["problem", "data", "variant", "kernels", "n"]
_KEYS = [*CONDITIONS, "solver", "fingerprint"]


def error_of(row: Row) -> float:
    """Return the certified gap of a kernel model, or the largest DIMACS error of an SDP file."""
    if row["gap"] is not None and not (row["T"] is None and row["dimacs"]):
        return abs(row["gap"])
    return float(np.abs(np.array(row["dimacs"] or [np.nan], float)).max())


def _measure(row: Row) -> Row:
    seconds = row["seconds"] or {}
    return {
        "charged": seconds["total"] if row["verified"] else row["time_limit"],
        "seconds": seconds.get("total"),
        "compile": seconds.get("compile"),
        "memory": (row["peak_memory"] or np.nan) - (row["base_memory"] or 0),
        "error": error_of(row),
        "limit": row["time_limit"],
        "verified": row["verified"],
    }


def merge_repeats(solves: list[Row]) -> pd.DataFrame:
    """Return the medians over repeats. A trial is solved if most of its repeats were verified."""
    ran = [row for row in solves if row["status"] not in NOT_RUN]
    if not ran:
        return pd.DataFrame()
    facts = pd.DataFrame(ran).assign(machine=[row["machine"]["id"] for row in ran])
    measures = pd.DataFrame(map(_measure, ran), dtype=float)
    how = dict.fromkeys(_LABELS, "first") | dict.fromkeys(measures, "median")
    groups = facts[_KEYS + _LABELS].join(measures).groupby(_KEYS, dropna=False)
    trials = groups.agg(how).reset_index()
    solved = trials["verified"] > 0.5
    return trials.assign(solved=solved, charged=trials["charged"].where(solved, trials["limit"]))


def comparable(
    trials: pd.DataFrame, conditions: list[str] = CONDITIONS
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the groups within which times may be pooled, each with the words that set it apart."""
    if trials.empty:
        return
    for _, group in trials.groupby(conditions, dropna=False):
        first, words = group.iloc[0], ""
        if "tol" in conditions and pd.notna(first["tol"]):
            words += f" at tolerance {first['tol']:g}"
        if trials["threads"].nunique() > 1:
            words += f" with {count(first['threads'], 'thread')}"
        if trials["machine"].nunique() > 1:
            words += f" on machine {text(first['machine'])}"
        yield words, group
