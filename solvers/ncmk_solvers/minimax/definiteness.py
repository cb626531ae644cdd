"""What counts as positive semidefinite, and the error for a kernel that is not."""

import math

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..errors import InvalidInput
from .stack import Stack

ROUNDING = 1e-5
"""An eigenvalue above −ROUNDING·√N·max|K| is float32 rounding, not negative curvature."""


def indefinite(name: str) -> InvalidInput:
    """Return the error for a kernel with a negative eigenvalue."""
    return InvalidInput(
        f"Kernel {name} is not positive semidefinite, so the model is not convex. "
        "Drop it, or clip its negative eigenvalues."
    )


def require_definite(name: str, block: Array, largest: float) -> None:
    """Refuse a kernel, given a block of it to overwrite and its largest diagonal entry."""
    np.einsum("ii->i", block)[:] += ROUNDING * math.sqrt(len(block)) * largest + 1e-300
    if lapack.dpotrf(block.T, lower=1, overwrite_a=1)[1]:
        raise indefinite(name)


def blame_curvature(kernels: Stack, rows: Array) -> None:
    """Name the kernel, if any, behind negative curvature that a solver met on these rows."""
    for t, largest in enumerate(kernels.magnitudes):
        one = kernels.take(np.array([t]))
        require_definite(one.names[0], one.dense(rows)[0].copy(), largest)
