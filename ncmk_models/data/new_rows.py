"""Reading the rows to predict, with the columns that a model was fitted on."""

import os
from dataclasses import replace
from typing import Any

import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .cells import Cells
from .columns import categories, strings
from .encoding import encode, encode_indices, fit_indices
from .readers import read_table
from .table import Reading, SparseTable, Table, listed, note


def read_encoded(path: str | os.PathLike[str], encoding: dict[str, Any], reading: Reading) -> Any:
    """Return a file's rows under the encoding of a training file."""
    missing = [*encoding.get("missing", ()), *reading.missing]
    reading = replace(reading, keep_case=encoding.get("keep_case", False), missing=missing)
    columns = encoding.get("columns", [])
    needed = [column["name"] for column in columns]
    table = read_table(path, reading, needed if encoding.get("named") else ())
    if isinstance(table, SparseTable) != ("indices" in encoding):
        kind = "a LIBSVM file" if "indices" in encoding else "a table with columns"
        raise InvalidInput(f"The model was fitted on {kind}. Give the new rows in that form.")
    if isinstance(table, SparseTable):
        return encode_indices(table.matrix, **encoding["indices"])

    if table.named and encoding["named"]:
        found = _by_name(table, needed, encoding["names"])
    else:
        found = _by_position(table, needed, encoding)
    readers = {"text": categories, "sequence": strings}
    text = {c["name"]: readers[c["kind"]] for c in columns if c["kind"] in readers}
    frame, cells = table.cells([found[name] for name in text]), Cells(table.decimal, reading)
    typed = {
        name: text[name](frame[own], cells) if name in text else cells.numbers(frame[own])
        for name, own in found.items()
    }
    return encode(pd.DataFrame(typed, frame.index), columns)


def read_plain(path: str | os.PathLike[str], names: Any, width: int, reading: Reading) -> Any:
    """Return a file's rows for a model with no encoding, by `names` if any, or by position."""
    needed = [str(place + 1) for place in range(width)] if names is None else list(names)
    table = read_table(path, reading, () if names is None else needed)
    if isinstance(table, SparseTable):
        first = fit_indices(table.matrix, [])["first"]
        return encode_indices(table.matrix, first, first + width, [], dense=False)
    if table.named and names is not None:
        found = _by_name(table, needed, needed)
    else:
        found = _by_position(table, needed, {"names": [*needed, ""], "label": ""})
    frame, cells = table.cells(()), Cells(table.decimal, reading)
    typed = {}
    for name, own in found.items():
        numeric = cells.numeral_share(frame[own]) >= 0.5
        typed[name] = cells.numbers(frame[own]) if numeric else frame[own].astype(object)
    result = pd.DataFrame(typed, frame.index)
    if (gaps := result.isna().any(axis=1)).any():
        raise InvalidInput(
            f"A value is missing in {frame.index.name} {gaps.idxmax()}, and this model was saved "
            "with no way to fill it. Fill it in, or fit the model with `ncmk fit`."
        )
    return result.to_numpy() if names is None else result


def _by_name(table: Table, needed: list[str], known: list[str]) -> dict[str, str]:
    found = {name: own for name in needed if (own := table.match(name))}
    if lacking := [name for name in needed if name not in found]:
        raise InvalidInput(
            f"The file lacks the column(s) {listed(lacking)}; it has {listed(table.names)}. "
            "Add or rename them, or give --no-header if that line is data."
        )
    used = {table.match(name) for name in known}
    if extra := [name for name in table.names if name not in used]:
        note(f"Ignored columns that the model does not know: {listed(extra)}.")
    return found


def _by_position(table: Table, needed: list[str], source: dict[str, Any]) -> dict[str, str]:
    """Match the training file's columns: all, all but the label, or only those in use."""
    names, label = source["names"], source["label"]
    unlabelled = [name for name in names if name != label]
    for order in (names, unlabelled, needed):
        if len(order) == len(table.names):
            if table.named or order is not names:
                note(f"Matched columns by position, as {listed(filter(None, order))}.")
            own = dict(zip(order, table.names, strict=True))
            return {name: own[name] for name in needed}
    raise InvalidInput(
        f"The file has {len(table.names)} column(s) that cannot be matched by name. Give "
        f"{len(unlabelled)} in the training order, with or without the label."
    )
