"""Deciding which columns are numbers and which are text, and reading them as such."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .cells import Cells
from .encoding import MAX_CATEGORIES
from .table import listed, note

_ID_ROWS = 20
"""With fewer rows, distinct values are no sign of an id."""
_KEEP = "Give such a column to `ncmk fit --sequence` for string kernels, or to --categorical."


def categories(column: pd.Series, cells: Cells) -> pd.Series:
    """Return a text column with one key for each category, and "?" where it is missing."""
    text = cells.text(column).cat
    codes, keys = pd.factorize(np.array([*map(cells.key, text.categories), "?"], object))
    if len(keys) <= len(text.categories):
        note(f"Column {column.name!r}: merged values that differ in case; --keep-case parts them.")
    return pd.Series(pd.Categorical.from_codes(codes[text.codes], keys), column.index)


def strings(column: pd.Series, cells: Cells) -> pd.Series:
    """Return a column of sequences, with "" where one is missing."""
    text = cells.text(column).cat
    if absent := (text.codes < 0).sum():
        note(f"Column {column.name!r}: {absent} missing sequence(s) count as empty.")
    keys = np.array([*map(cells.key, text.categories), ""], object)
    return pd.Series(keys[text.codes], column.index, dtype=object)


def typed_features(
    frame: pd.DataFrame, cells: Cells, text: Collection[str], sequences: Collection[str]
) -> pd.DataFrame:
    """Return the `sequences` first, then float and categorical columns. `text` is never numbers."""
    found = {name: strings(frame[name], cells) for name in frame if name in sequences}
    worded, empty, ids, numbered = [], [], [], []
    for name, column in frame.drop(columns=list(found)).items():
        if name not in text and cells.numeral_share(column) >= 0.5:
            values = cells.numbers(column, ", or give the column to --categorical or --drop")
            if np.isnan(values).all():
                empty.append(name)
                continue
            found[name] = values
            if _is_id(name, values):
                numbered.append(name)
            continue
        values = categories(column, cells)
        distinct = values.nunique()
        if name not in text and distinct > max(_ID_ROWS, len(values) / 2):
            ids.append(name)
            continue
        if distinct > MAX_CATEGORIES:
            note(f"Column {name!r}: all but its {MAX_CATEGORIES} commonest values count as one.")
        found[name] = values
        worded.append(name)
    for names, message in (
        (worded, "Text columns get a 0/1 column for each value, and for missing ones: {}."),
        (empty, "Left out empty columns: {}."),
        (ids, "Left out text that differs in most rows, as ids do: {}. " + _KEEP),
        (numbered, "Used as numbers, though they look like ids: {}. --drop leaves them out."),
    ):
        if names:
            note(message.format(listed(names)))
    if not found:
        remedy = _KEEP if ids else "Check --separator, --label and --drop."
        raise InvalidInput(f"No column is left to learn from. {remedy}")
    return pd.DataFrame(found, frame.index)


def _is_id(name: str, values: np.ndarray) -> bool:
    if re.search(r"(^|[\W_])id$", name, re.IGNORECASE):
        return True
    whole = len(values) > 2 * _ID_ROWS and (values == values.round()).all()
    return bool(whole and len(pd.unique(values)) > 0.9 * len(values))
