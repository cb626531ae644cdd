"""Fitted encodings, which turn columns into numbers. They are plain data, saved with a model."""

from collections import Counter
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from scipy import sparse

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .table import MAX_CELLS, listed, note, require_size

MAX_CATEGORIES = 100
_DENSE_COLUMNS = 500
"""LIBSVM data up to this width are made dense."""


class Column(TypedDict, total=False):
    """A column of kind "number" has a `fill`; one of kind "text" has `categories`.

    One of kind "sequence" stays a string.
    """

    name: str
    kind: str
    fill: float
    categories: list[str]
    pooled: bool


def fit_columns(frame: pd.DataFrame) -> list[Column]:
    """Learn the median of each numeric column, and the commonest categories of the others."""
    columns: list[Column] = []
    for name, values in frame.items():
        if values.dtype.kind == "f":
            numbers = values.to_numpy()
            known = numbers[~np.isnan(numbers)]
            fill = float(np.median(known)) if len(known) else 0.0
            columns.append({"name": name, "kind": "number", "fill": fill})
        elif not isinstance(values.dtype, pd.CategoricalDtype):
            columns.append({"name": name, "kind": "sequence"})
        else:
            counts = values.value_counts(sort=False)
            found = sorted(counts.index[counts > 0], key=lambda cell: (-counts[cell], cell))
            kept, pooled = sorted(found[:MAX_CATEGORIES]), len(found) > MAX_CATEGORIES
            columns.append({"name": name, "kind": "text", "categories": kept, "pooled": pooled})
    return columns


def encode(frame: pd.DataFrame, columns: list[Column]) -> Array:
    """Return the numbers with gaps filled, a 0/1 column for each category, and sequences."""
    widths = [len(c["categories"]) if c["kind"] == "text" else 1 for c in columns]
    require_size(len(frame) * sum(widths), MAX_CELLS, "cells once encoded")
    mixed = any(column["kind"] == "sequence" for column in columns)
    X = np.zeros((len(frame), sum(widths)), object if mixed else float)
    filled, unseen = Counter[str](), []
    for column, start in zip(columns, np.cumsum([0, *widths]), strict=False):
        name = column["name"]
        if column["kind"] == "sequence":
            X[:, start] = frame[name]
            continue
        if column["kind"] == "number":
            values = frame[name].to_numpy()
            X[:, start] = np.where(np.isnan(values), column["fill"], values)
            filled[name] = np.isnan(values).sum()
            continue
        cells = frame[name].cat
        codes = pd.Index(column["categories"]).get_indexer(cells.categories)[cells.codes]
        known = codes >= 0
        X[known, start + codes[known]] = 1
        if not known.all() and not column["pooled"]:
            unseen += [f"{name}={cell}" for cell in frame[name][~known].unique()]
    if filled := +filled:
        note(f"{filled.total()} missing number(s) in {listed(filled)} take the training median.")
    if unseen:
        note(f"Categories not seen in training count as none of the known ones: {listed(unseen)}.")
    return X


def fit_indices(matrix: Any, drop: list[str]) -> dict[str, Any]:
    """Learn which indices a LIBSVM file spans."""
    first, end = int(0 not in matrix.indices), matrix.shape[1]
    if wrong := [given for given in drop if not (given.isdecimal() and first <= int(given) < end)]:
        raise InvalidInput(f"There is no index {listed(wrong)}. Give {first} to {end - 1}.")
    dropped = sorted({int(given) for given in drop})
    return {"first": first, "end": end, "drop": dropped, "dense": end - first <= _DENSE_COLUMNS}


def encode_indices(matrix: Any, first: int, end: int, drop: list[int], dense: bool) -> Any:
    """Return the columns that the model was fitted on; those that the file lacks are zero."""
    if outside := np.count_nonzero((matrix.indices < first) | (matrix.indices >= end)):
        note(f"Ignored {outside} value(s) outside the training indices, {first} to {end - 1}.")
    X = sparse.csr_matrix(matrix, copy=True)
    X.resize(X.shape[0], end)
    X = X[:, np.delete(np.arange(first, end), np.array(drop, int) - first)]
    return X.toarray() if dense and X.shape[0] * X.shape[1] <= MAX_CELLS else X
