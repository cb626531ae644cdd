"""Array type names, and the conversion of users' numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .errors import InvalidInput

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
"""A dense array or a scipy sparse array."""


def dense(X: Matrix) -> Array:
    """Return a sparse matrix as an array, and anything else as it is."""
    return X.toarray() if sparse.issparse(X) else X


def numbers(values: Any, what: str) -> Array:
    """Return `values` as dense float64, or say that `what` is not numeric."""
    values = dense(values)
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{what} must be an array of real numbers: {error}") from None


def vector(values: Any, size: int, what: str, *, infinite: bool = False) -> Array:
    """Return a fresh vector of `size` entries from one number or as many."""
    given = numbers(values, what)
    if given.shape not in ((), (size,)):
        raise InvalidInput(f"{what} must be one number or have shape ({size},), not {given.shape}.")
    if np.isnan(given).any() if infinite else not np.isfinite(given).all():
        raise InvalidInput(f"{what} holds NaN or infinity. Replace it by a finite number.")
    return np.full(size, given)
