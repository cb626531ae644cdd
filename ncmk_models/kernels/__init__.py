"""Base kernels. Call one on data to get its matrix, or hand a list of them to an estimator."""

from .additive import ChiSquared, Laplacian
from .bank import kernel_matrices
from .base import Kernel
from .custom import Custom
from .graph import Diffusion
from .numeric import Cosine, Gaussian, Linear, Polynomial
from .per_feature import feature_bank
from .strings import Spectrum, Subsequence

__all__ = [
    "ChiSquared",
    "Cosine",
    "Custom",
    "Diffusion",
    "Gaussian",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "Spectrum",
    "Subsequence",
    "feature_bank",
    "kernel_matrices",
]
