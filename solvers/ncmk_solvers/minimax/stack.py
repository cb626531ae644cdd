"""A family of T kernel matrices, seen only through the products that solvers need."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array

SMALL_ROWS, SMALL_KERNELS = 320, 16
"""Up to this size numpy alone takes milliseconds, so nothing waits for a compiler."""


class Stack(ABC):
    """Positive semidefinite matrices K_1 … K_T of order N, which need not be stored."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The order N."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def diagonals(self) -> Array:
        """Each K_t's diagonal, shape (T, N). A large stack may give a bound, shape (T, 1)."""

    @cached_property
    def magnitudes(self) -> Array:
        """A bound on the entries of each K_t, shape (T,)."""
        return self.diagonals.max(axis=1)

    @abstractmethod
    def take(self, terms: Array) -> "Stack":
        """Return the kernels with these indices."""

    @abstractmethod
    def dense(self, rows: Array | None = None) -> Array:
        """Return each K_t[rows, rows], shape (T, r, r). The caller must not write to it."""

    @abstractmethod
    def combine(self, sigma: Array, rows: Array) -> Array:
        """Return Σ σ_t K_t[rows, rows] as a new array."""

    @abstractmethod
    def apply(self, v: Array) -> Array:
        """Return each K_t v, shape (T, N)."""

    def cached(self, budget: float) -> "Stack":
        """Return the same kernels, with their costliest parts held within `budget` bytes."""
        return self

    def forms(self, sigma: Array, v: Array) -> tuple[Array, Array]:
        """Return each v'K_t v, shape (T,), and Σ σ_t K_t v, shape (N,)."""
        K_v = self.apply(v)
        return K_v @ v, sigma @ K_v


class MatrixStack(Stack):
    """Kernels held in one (T, N, N) array."""

    def __init__(self, K: Array, names: Sequence[str]) -> None:
        self.K = K
        self._names = names

    def __len__(self) -> int:
        return len(self.K)

    @property
    def size(self) -> int:
        return self.K.shape[1]

    @property
    def names(self) -> Sequence[str]:
        return self._names

    @cached_property
    def diagonals(self) -> Array:
        return abs(np.einsum("tii->ti", self.K))

    def take(self, terms: Array) -> "MatrixStack":
        return MatrixStack(self.K[terms], [self._names[t] for t in terms])

    def dense(self, rows: Array | None = None) -> Array:
        return self.K if rows is None else self.K.take(rows, axis=1).take(rows, axis=2)

    def combine(self, sigma: Array, rows: Array) -> Array:
        K = (sigma @ self.K.reshape(len(self), -1)).reshape(self.size, -1)
        return K.take(rows, axis=0).take(rows, axis=1)

    def apply(self, v: Array) -> Array:
        if 8 * np.count_nonzero(v) < len(v):
            return v[v != 0] @ self.K[:, v != 0]
        return (self.K.reshape(-1, len(v)) @ v).reshape(len(self), -1)
