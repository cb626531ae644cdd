"""Data sets by name: from a folder, bundled with scikit-learn, or from OpenML."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import sklearn.datasets

from ncmk_models.data import load_dataset
from ncmk_models.data.table import MAX_CELLS, require_size
from ncmk_solvers.arrays import Array, dense
from ncmk_solvers.errors import InvalidInput

from .jobs import sent

BUNDLED = {"wdbc": "load_breast_cancer", "wine": "load_wine", "digits": "load_digits"}
OPENML = {
    "adult": 1590,
    "breast_cancer": 15,
    "heart": 53,
    "ionosphere": 59,
    "magic": 1120,
    "phoneme": 1489,
    "pima": 37,
    "sonar": 40,
    "spambase": 44,
    "vehicle": 54,
}
Data = tuple[Array, Array]


def folder(data_dir: str | os.PathLike[str] | None = None) -> Path | None:
    """Return the folder of public sets, if one is given or NCMK_DATA names one."""
    given = data_dir or os.environ.get("NCMK_DATA")
    if given and not Path(given).is_dir():
        raise InvalidInput(f"There is no folder {given}. Correct --data-dir or NCMK_DATA.")
    return Path(given) if given else None


def load(name: str, data_dir: str | os.PathLike[str] | None = None) -> Data:
    """Return a set's dense raw features, and its labels as they are in the source."""
    if name in sent:
        return sent[name]
    if name in BUNDLED:
        return getattr(sklearn.datasets, BUNDLED[name])(return_X_y=True)
    if home := folder(data_dir):
        for path in (home / f"{name}.csv", home / f"{name}.csv.gz"):
            if path.is_file():
                return read(path)
    if name not in OPENML:
        raise InvalidInput(
            f"There is no data set {name!r}. Put {name}.csv in the folder of --data-dir, give a "
            f"file with its extension, or choose from: {', '.join([*BUNDLED, *OPENML])}."
        )
    return _fetch(name)


def find(
    source: str, home: Path, data_dir: Path | None, label: str | int | None = None, drop: Any = ()
) -> Data:
    """Return what a suite names: a file, whose path starts from `home`, or else a public set."""
    if (path := home / source).is_file():
        return read(path, label, drop)
    if path.suffix:
        raise InvalidInput(f"There is no file {path}. Paths start from the suite's folder.")
    if label is not None or drop:
        raise InvalidInput(f"label and drop apply to files, not to the public set {source!r}.")
    return load(source, data_dir)


def read(path: Path, label: str | int | None = None, drop: Any = ()) -> Data:
    """Return the dense features and the labels of any file that `ncmk fit` reads."""
    try:
        X, y = load_dataset(path, label, drop)
        require_size(X.shape[0] * X.shape[1], MAX_CELLS, "cells when dense")
    except InvalidInput as error:
        keys = " Of the options of `ncmk fit`, [[models]] takes only label and drop, as keys."
        raise InvalidInput(f"{path.name}: {error}" + keys * ("--" in str(error))) from None
    return dense(X), y


def _fetch(name: str) -> Data:
    """Return the complete rows, with a column for each category."""
    try:
        X, y = sklearn.datasets.fetch_openml(data_id=OPENML[name], as_frame=True, return_X_y=True)
    except (OSError, ValueError) as error:
        raise InvalidInput(
            f"{name} could not be fetched from OpenML ({error}). Put {name}.csv in a folder, and "
            "give that to --data-dir."
        ) from None
    whole = X.notna().all(axis=1) & y.notna()
    return pd.get_dummies(X[whole]).to_numpy(float), y[whole].to_numpy(str)
