"""Opening a file, and handing it to the reader of its format."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .delimited import read_delimited
from .layout import lines
from .table import MAX_CHARACTERS, MAX_SPARSE_COLUMNS, Reading, SparseTable, Table, require_size

_LIBSVM_PAIR = re.compile(r"([-+\d.,eE]+\s+)?(qid:\d+\s+)?\d+:[-+\w.]+(\s+\d+:|\s*#|$)")


def read_table(
    path: str | os.PathLike[str], reading: Reading, expected: Collection[str] = ()
) -> Table | SparseTable:
    """Read a file, whose format shows in its first lines. `expected` helps to spot a header."""
    text = _text(Path(path), reading.encoding)
    stripped = (line.strip() for line in lines(text))
    head = list(islice((line for line in stripped if line and line[0] not in "%#"), 20))
    if head and head[0].lower().startswith("@relation"):
        return _read_arff(text)
    if reading.separator is None and any(map(_LIBSVM_PAIR.match, head)):
        return _read_libsvm(text, labelled=":" not in head[0].split()[0])
    return read_delimited(text, reading, expected)


def _text(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise InvalidInput(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV in UTF-8, or give "
            "--encoding, such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise InvalidInput(f"There is no encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InvalidInput(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    require_size(len(text), MAX_CHARACTERS, "characters")
    if "\0" in text:
        raise InvalidInput(f"{path} holds NUL characters. Save it as CSV, or give --encoding.")
    return text


def _read_arff(text: str) -> Table:
    from scipy.io import arff

    try:
        data, meta = arff.loadarff(io.StringIO("\n".join(map(str.strip, lines(text)))))
    except (arff.ArffError, ValueError, NotImplementedError, IndexError, StopIteration) as error:
        raise InvalidInput(
            f"This ARFF file cannot be read ({error}). It needs dense, whole rows of numeric and "
            "ASCII nominal attributes; otherwise save it as CSV."
        ) from None
    if not len(data) or not {*meta.types()} <= {"numeric", "nominal"}:
        raise InvalidInput("An ARFF file needs rows, of numeric and nominal attributes only.")
    nominal = [name for name in meta.names() if meta[name][0] == "nominal"]
    frame = pd.DataFrame(
        {name: data[name].astype(str) if name in nominal else data[name] for name in meta.names()},
        pd.RangeIndex(1, len(data) + 1, name="row"),
    )
    return Table(meta.names(), True, lambda text: frame, nominal=nominal)


def _read_libsvm(text: str, labelled: bool) -> SparseTable:
    from sklearn.datasets import load_svmlight_file

    data = (line.partition("#")[0].strip() for line in lines(text))
    rows = {place: row if labelled else f"0 {row}" for place, row in enumerate(data, 1) if row}
    try:
        X, _ = load_svmlight_file(io.BytesIO("\n".join(rows.values()).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InvalidInput(
            f"This LIBSVM file cannot be read ({error}). Each line needs one label, then "
            "index:value pairs in rising order."
        ) from None
    require_size(X.shape[1], MAX_SPARSE_COLUMNS, "columns")
    if not np.isfinite(X.data).all():
        raise InvalidInput("This LIBSVM file holds NaN or infinite values. Remove them.")
    first = [row.split(None, 1)[0] for row in rows.values()]
    labels = pd.Series(first, pd.Index(rows, name="line"), name="label")
    return SparseTable(X, labels if labelled else None)
