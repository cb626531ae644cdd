"""Base kernels. Call one on data to get its matrix, or hand a list of them to an estimator."""

from .base import Kernel
from .normalize import kernel_matrices
from .numeric import Gaussian, Linear, Polynomial

__all__ = ["Gaussian", "Kernel", "Linear", "Polynomial", "kernel_matrices"]
