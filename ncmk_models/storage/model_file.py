"""The model file: an uncompressed zip of `model.json` and numbered `.npy` arrays."""

import json
import math
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.files import atomic_write

from ..estimators.classifier import NCMKClassifier
from ..estimators.one_class import NCMKOneClass
from ..estimators.regressor import NCMKRegressor
from ..kernels.bank import Bank
from .codec import Decoder, Encoder

FORMAT, VERSION = "ncmk-model", 1
_ESTIMATORS = {kind.__name__: kind for kind in (NCMKClassifier, NCMKRegressor, NCMKOneClass)}
_STATE = {
    "bank": "_bank",
    "terms": "_terms",
    "machines": "_machines",
    "sharpness": "_sharpness",
    "kernel_names": "kernel_names_",
    "support": "support_",
    "n_support": "n_support_",
    "classes": "classes_",
    "n_features": "n_features_in_",
    "feature_names": "feature_names_in_",
}
"""Each key of the file's state, and the attribute that holds it."""


def save_model(
    estimator: Any, path: str | os.PathLike[str], metadata: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted estimator, with any JSON `metadata`. The file holds its support vectors."""
    if _ESTIMATORS.get(type(estimator).__name__) is not type(estimator):
        raise InvalidInput(f"save_model takes one of {', '.join(_ESTIMATORS)}.")
    check_is_fitted(estimator)
    encode = Encoder()
    state = {key: vars(estimator)[name] for key, name in _STATE.items() if name in vars(estimator)}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(estimator).__name__,
        "parameters": encode(estimator.get_params(deep=False)),
        "state": encode(state),
        "metadata": dict(getattr(estimator, "metadata_", {}) if metadata is None else metadata),
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.json", json.dumps(header, default=_plain))
        for number, array in enumerate(encode.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InvalidInput(f"metadata must be JSON, and cannot hold a {type(value).__name__}.")
    return value.tolist()


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read an estimator back, with its metadata as `metadata_`. No code in the file is run."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                    raise ValueError("it is compressed")
                header = json.loads(archive.read("model.json"))
                if header["format"] != FORMAT:
                    raise ValueError("it is in another format")
                if header["version"] <= VERSION:
                    return _rebuild(header, archive)
        except Exception as error:  # Damage can surface as any error, in zip, JSON or numpy.
            raise InvalidInput(
                f"{path} is not an NCMK model, or is damaged ({error}). Copy or fit it again."
            ) from error
    raise InvalidInput(
        f"{path} has format version {header['version']}, and this NCMK reads up to {VERSION}. "
        "Upgrade NCMK."
    )


def _rebuild(header: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    def array(number: int) -> Array:
        with archive.open(f"{number:d}.npy") as entry:
            found = np.lib.format.read_array(entry, allow_pickle=False)
            if entry.read(1):  # Reaching the end also verifies the checksum.
                raise ValueError("an array is longer than it says")
            return found

    decode = Decoder(array)
    estimator = _ESTIMATORS[header["estimator"]](**decode(header["parameters"]))
    for key, value in decode(header["state"]).items():
        setattr(estimator, _STATE[key], value)
    estimator.metadata_ = header["metadata"]
    if not _consistent(estimator):
        raise ValueError("its parts do not fit together")
    return estimator


def _consistent(estimator: Any) -> bool:
    """Check the numbers, sizes and indices that prediction takes on trust."""
    bank, terms, n = estimator._bank, estimator._terms, len(estimator.support_)
    numbers = [estimator.cache_size, getattr(estimator, "_sharpness", 1.0)]
    numbers += [machine.bias for machine in estimator._machines]
    if isinstance(bank, Bank):
        M, fits = len(bank.kernels), _bank_fits(bank, n, estimator.n_features_in_)
        numbers += [scaling.factor for scaling in bank.scalings]
    else:
        M, fits = len(bank.names), bank.rows.shape == (n,) and _within(bank.rows, 0, bank.width)
    return (
        fits
        and all(map(math.isfinite, numbers))
        and len(estimator._machines) == len(getattr(estimator, "_pairs", [None]))
        and _within(terms, -1, M)
        and _within(terms[:, 0], 0, M)
        and all(
            machine.weights.shape == (len(terms),)
            and machine.rows.shape == machine.coefficients.shape
            and _within(machine.rows, 0, n)
            for machine in estimator._machines
        )
    )


def _bank_fits(bank: Bank, n: int, width: int) -> bool:
    for view, X in zip(dict.fromkeys(bank.views), bank.samples, strict=True):
        shape = (n,) if view.reads in ("text", "nodes") else (n, len(view.columns))
        moments = {getattr(moment, "shape", None) for moment in (view.mean, view.spread)}
        if X.shape != shape or not _within(np.array(view.columns), 0, width):
            return False
        if moments != {shape[1:]} and not (view.mean is view.spread is None):
            return False
    return len(bank.views) == len(bank.scalings) == len(bank.kernels)


def _within(indices: Array, start: int, stop: int) -> bool:
    return indices.dtype.kind == "i" and bool(((start <= indices) & (indices < stop)).all())
