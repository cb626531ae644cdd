"""The model file: an uncompressed zip of `model.json` and numbered `.npy` arrays."""

import json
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
    """Check every size and index that the compiled loops take on trust."""
    bank, terms, n = estimator._bank, estimator._terms, len(estimator.support_)
    if isinstance(bank, Bank):
        M, lengths = len(bank.kernels), {samples.shape[0] for samples in bank.samples}
        sides = zip(dict.fromkeys(bank.views), bank.samples, strict=True)
        fits = len(bank.views) == len(bank.scalings) == M and all(
            X.shape[1:] == (() if view.reads in ("text", "nodes") else (len(view.columns),))
            for view, X in sides
        )
    else:
        M, lengths, fits = len(bank.names), {len(bank.rows)}, True
    return (
        fits
        and lengths == {n}
        and len(estimator._machines) == len(getattr(estimator, "_pairs", [None]))
        and (terms[:, 0] >= 0).all()
        and terms.max() < M
        and all(
            machine.weights.shape == (len(terms),)
            and machine.rows.shape == machine.coefficients.shape
            and np.isin(machine.rows, np.arange(n)).all()
            for machine in estimator._machines
        )
    )
