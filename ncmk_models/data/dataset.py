"""A training file: its features, its labels, and the encoding learnt from its rows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .cells import Cells
from .columns import typed_features
from .encoding import encode, encode_indices, fit_columns, fit_indices
from .labels import Labels
from .readers import read_table
from .table import Reading, SparseTable, Table, name_key, note

_LABEL_NAMES = ("label", "class", "target")
Rows = Array | slice


@dataclass(frozen=True)
class Dataset:
    """`features` is a typed frame or a LIBSVM matrix. `source` describes the file's columns."""

    features: Any
    labels: Labels | None
    source: dict[str, Any]

    def encoding(self, rows: Rows = slice(None)) -> dict[str, Any]:
        """Return the encoding learnt from these rows, as plain data."""
        if "indices" in self.source:
            return self.source
        return {**self.source, "columns": fit_columns(self.features.iloc[rows])}

    def matrix(self, encoding: dict[str, Any], rows: Rows = slice(None)) -> Any:
        if "indices" in encoding:
            return encode_indices(self.features[rows], **encoding["indices"])
        return encode(self.features.iloc[rows], encoding["columns"])


def read_dataset(
    path: str | os.PathLike[str],
    label: str | int | None = None,
    drop: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    reading: Reading | None = None,
    labelled: bool = True,
    sequences: Sequence[str | int] = (),
) -> Dataset:
    """Read a training file. Unless `labelled`, a label is only set aside if one is named."""
    reading = reading or Reading()
    chosen = [str(given) for given in (label, *drop, *categorical, *sequences) if given]
    table = read_table(path, reading, [given for given in chosen if not given.isdecimal()])
    if isinstance(table, SparseTable):
        if label is not None or categorical or sequences or (labelled and table.labels is None):
            raise InvalidInput(
                "A LIBSVM file needs its label first on each line, and takes no --label, "
                "--categorical or --sequence."
            )
        indices = fit_indices(table.matrix, [str(given) for given in drop])
        labels = Labels.read(table.labels, Cells(".", reading)) if labelled else None
        if labels is not None and labels.text.isna().any():
            raise InvalidInput(f"Line {labels.text.isna().idxmax()} has no label. Remove it.")
        return Dataset(table.matrix, labels, {"label": "label", "indices": indices})

    dropped = [table.column(given) for given in drop]
    strings = [table.column(given) for given in sequences]
    text = {*table.nominal, *strings, *(table.column(given) for given in categorical)}
    name = None if label is None else table.column(label)
    if name is None and labelled:
        name = _default_label(table, dropped)
    elif name is None:
        note("No column is set aside as a label. If there is one, name it with --label.")
    if name in strings:
        raise InvalidInput(f"Column {name!r} is both the label and a --sequence. Give --label.")
    cells = Cells(table.decimal, reading)
    frame = table.cells([*text, *([name] if name else [])])
    labels = Labels.read(frame[name], cells) if labelled else None
    if labels is not None and (absent := labels.text.isna()).any():
        if absent.all():
            raise InvalidInput(f"Column {name!r} is empty. Name the label with --label.")
        note(
            f"Left out {absent.sum()} row(s) with no label, "
            f"the first at {frame.index.name} {absent.idxmax()}."
        )
        frame, labels = frame[~absent], replace(labels, text=labels.text[~absent])
    frame = frame.drop(columns=[*dropped, name], errors="ignore")
    features = typed_features(frame, cells, text, strings)
    source = {
        "label": name,
        "names": table.names,
        "named": table.named,
        "keep_case": reading.keep_case,
        "missing": list(reading.missing),
    }
    return Dataset(features, labels, source)


def load_dataset(
    path: str | os.PathLike[str], label: str | int | None = None, drop: Sequence[str | int] = ()
) -> tuple[Any, Array]:
    """Return a file's encoded features, sparse for wide LIBSVM, and its labels.

    Columns are given by name, or by number from 1. The labels are floats if the file has numbers,
    and otherwise strings. Whatever is skipped, filled in or converted raises a `DataNote` warning.
    """
    data = read_dataset(path, label, drop)
    assert data.labels is not None
    if data.labels.numeric:
        y = data.labels.numbers()
    else:
        index, names = data.labels.classes()
        y = np.array(names)[index]
    return data.matrix(data.encoding()), y


def _default_label(table: Table, dropped: list[str]) -> str:
    """Return the last column, or ask if another one is named as labels are."""
    names = [name for name in table.names if name not in dropped]
    if len(names) < 2:
        raise InvalidInput("A label and a feature need two columns. Check --separator and --drop.")
    likely = [name for name in names if name_key(name) in _LABEL_NAMES]
    if len(likely) == 1 and likely[0] != names[-1]:
        raise InvalidInput(
            f"The label could be {likely[0]!r} or the last column, {names[-1]!r}. Give --label."
        )
    return names[-1]
