"""Banks of kernels on each feature alone, as in SimpleMKL's experiments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ncmk_solvers.arrays import dense
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import require_positive

from .base import Kernel, as_samples
from .numeric import Gaussian, Polynomial


def feature_bank(
    X: Any,
    widths: Sequence[float] = (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20),
    degrees: Sequence[int] = (1, 2, 3),
    together: bool = True,
) -> list[Kernel]:
    """Return Gaussians exp(−‖x − z‖² / 2 width²) and polynomials (1 + x'z)^degree.

    There is one set on all features of X if `together`, and one on each feature that is not
    constant. A data frame's columns are bound by name, so X may be the numeric part of a table.
    """
    for width in widths:
        require_positive(width, "Each width")
    rows = as_samples(X, "numbers")
    names = list(getattr(X, "columns", ()))
    named = bool(names) and all(isinstance(name, str) for name in names)
    varying = np.flatnonzero(dense(rows.max(axis=0)) > dense(rows.min(axis=0))).tolist()
    views: list[Any] = [tuple(names) if named else None] if together else []
    views += [names[j] if named else j for j in varying]
    bank: list[Kernel] = []
    for columns in views:
        bank += [Gaussian(0.5 / width**2, columns=columns) for width in widths]
        bank += [Polynomial(degree, columns=columns) for degree in degrees]
    if not bank:
        raise InvalidInput("The bank is empty. Give widths or degrees, and features that vary.")
    return bank
