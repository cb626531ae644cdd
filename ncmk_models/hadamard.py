"""Equation (8): the base kernels and their Hadamard products, formed only on demand."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.stack import MatrixStack, Stack
from ncmk_solvers.options import require_count

from .gram import Gram, Index, Table
from .matrices import named_matrices, training_grams

MAX_KERNELS = 5_000_000


def hadamard_products(
    matrices: Any, order: int = 2, names: Sequence[str] | None = None
) -> "Products":
    """Return the kernels K_i, then K_i∘K_j for i < j, and so on up to `order` factors.

    Parameters
    ----------
    matrices : list, dict or (M, N, N) array
        Symmetric positive semidefinite matrices. They are checked, and not copied if they are
        C-ordered float64.
    order : int
        1 is linear MKL and 2 is the paper's NCMK.
    names : list of str, optional
        By default the dict's keys, or K1, K2, ….

    Examples
    --------
    >>> hadamard_products([np.eye(2)] * 3).names
    ['K1', 'K2', 'K3', 'K1∘K2', 'K1∘K3', 'K2∘K3']
    """
    grams = training_grams(named_matrices(matrices, names))
    return Products(grams, all_terms(len(grams), order))


def all_terms(M: int, order: int) -> Array:
    """Return the factors of each product, shape (T, order), padded with −1."""
    require_count(order, "order")
    order = min(order, M)
    T = sum(math.comb(M, k) for k in range(1, order + 1))
    if T > MAX_KERNELS:
        raise InvalidInput(
            f"{M} kernels at order {order} give {T:,} products; the limit is {MAX_KERNELS:,}. "
            "Lower the order or use fewer kernels."
        )
    terms = np.full((T, order), -1)
    start = 0
    for k in range(1, order + 1):
        factors = np.fromiter(chain.from_iterable(combinations(range(M), k)), int).reshape(-1, k)
        terms[start : start + len(factors), :k] = factors
        start += len(factors)
    return terms


class Products(Stack):
    """Hadamard products of base kernels. Indexing forms one matrix."""

    def __init__(self, grams: Sequence[Gram], terms: Array) -> None:
        self.grams = grams
        self.terms = terms

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, t: int) -> Array:
        return self.take(np.array([t])).dense()[0].copy()

    def __iter__(self) -> Iterator[Array]:
        return (self[t] for t in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self)} kernels of order {self.size}, from {len(self.grams)} base kernels>"

    @property
    def size(self) -> int:
        return self.grams[0].table.shape[0]

    @cached_property
    def names(self) -> list[str]:
        base = [gram.name for gram in self.grams]
        return ["∘".join([base[m] for m in term if m >= 0]) for term in self.terms.tolist()]

    @cached_property
    def magnitudes(self) -> Array:
        largest = np.array([*(gram.diagonal().left.max() for gram in self.grams), 1.0])
        return largest[self.terms].prod(axis=1)

    def take(self, terms: Array) -> "Products":
        chosen = self.terms[terms]
        used = np.unique(chosen[chosen >= 0])
        renumbered = np.where(chosen < 0, -1, np.searchsorted(used, chosen))
        return Products([self.grams[m] for m in used], renumbered)

    def dense(self, rows: Array | None = None) -> Array:
        return self._whole.K if rows is None else self._blocks(rows)

    def combine(self, sigma: Array, rows: Array) -> Array:
        return self._whole.combine(sigma, rows)

    def apply(self, v: Array) -> Array:
        return v @ self._whole.K

    @cached_property
    def _whole(self) -> MatrixStack:
        return MatrixStack(self._blocks(slice(None)), self.names)

    def _blocks(self, rows: Index) -> Array:
        tables: dict[Table, Array] = {}
        for gram in self.grams:
            if gram.table not in tables:
                tables[gram.table] = gram.table.block(rows, rows)
        shape = next(iter(tables.values())).shape
        M = len(self.grams)
        out = np.empty((len(self), *shape))
        alone = self.terms[:M].tolist() == [
            [m] + [-1] * (self.terms.shape[1] - 1) for m in range(M)
        ]
        base = out[:M] if alone else np.empty((M, *shape))
        for gram, K in zip(self.grams, base, strict=True):
            gram.from_table(tables[gram.table], rows, rows, K)
        for t in range(M if alone else 0, len(self)):
            first, *others = (m for m in self.terms[t].tolist() if m >= 0)
            np.multiply(base[first], base[others.pop()] if others else 1.0, out=out[t])
            for m in others:
                out[t] *= base[m]
        return out
