"""Base kernels. Call one on data to get its matrix, or hand a list of them to an estimator."""

from .bank import kernel_matrices
from .base import Kernel
from .numeric import Gaussian, Linear, Polynomial

__all__ = ["Gaussian", "Kernel", "Linear", "Polynomial", "kernel_matrices"]
