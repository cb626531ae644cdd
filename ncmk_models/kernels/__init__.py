"""Base kernels. Call one on data to get its matrix, or hand a list of them to an estimator."""

from .additive import ChiSquared, Laplacian
from .bank import kernel_matrices
from .base import Kernel
from .numeric import Gaussian, Linear, Polynomial

__all__ = [
    "ChiSquared",
    "Gaussian",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "kernel_matrices",
]
