"""Equation (8): the base kernels and their Hadamard products, formed only on demand."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.stack import SMALL_KERNELS, MatrixStack, Stack
from ncmk_solvers.options import require_count

from .gram import Gram, Stored, Table
from .matrices import named_matrices, training_grams
from .tiles import Tiles

MAX_KERNELS = 5_000_000
_HELD = 8e7
"""Bytes up to which reading base kernels back beats computing them again."""
_COSTLY = 6.0
"""Nanoseconds an entry above which a table is worth keeping."""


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

    def __getitem__(self, t: int | slice) -> Any:
        if isinstance(t, slice):
            return [self[i] for i in range(len(self))[t]]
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
    def diagonals(self) -> Array:
        own = self._base_diagonals
        if len(self) * self.size > 1e6:
            own = own.max(axis=1, keepdims=True)
        return own[self.terms].prod(axis=1)

    @cached_property
    def _base_diagonals(self) -> Array:
        """With a last row of ones, which the padding in `terms` selects."""
        return abs(np.array([*(gram.diagonal().left for gram in self.grams), np.ones(self.size)]))

    def take(self, terms: Array) -> "Products":
        part = Products(self.grams, self.terms[terms])
        vars(part).update(
            {k: v for k, v in vars(self).items() if k in ("_tiles", "_base_diagonals")}
        )
        return part

    def between(self, rows: Array, columns: Array) -> "Products":
        """Return the kernels on some of the samples, given in increasing order."""
        if (len(rows), len(columns)) == self.grams[0].table.shape:
            return self
        tables = {table: table.between(rows, columns) for table in {g.table for g in self.grams}}
        grams = [
            replace(
                g,
                table=tables[g.table],
                shift=g.shift and g.shift.at(rows, columns),
                scale=g.scale and g.scale.at(rows, columns),
            )
            for g in self.grams
        ]
        return Products(grams, self.terms)

    def cached(self, budget: float, square: bool = True) -> "Products":
        """Hold the base kernels if they are few megabytes, or else the costly tables that fit.

        `square` says that the left and the right samples are the same.
        """
        entries, M = math.prod(self.grams[0].table.shape), len(self.grams)
        if self._small or all(gram.plain and isinstance(gram.table, Stored) for gram in self.grams):
            return self
        if 8 * M * entries <= min(budget, _HELD):
            held = self._tiles.evaluate(
                np.arange(M)[:, None], np.arange(self.size), symmetric=square
            )
            grams = [
                Gram(g.name, Stored(K, g.diagonal())) for g, K in zip(self.grams, held, strict=True)
            ]
            return Products(grams, self.terms)
        return self.with_costly_tables(budget)

    def with_costly_tables(self, budget: float) -> "Products":
        """Hold the tables that cost more to compute again than to read, as far as they fit."""
        entries = math.prod(self.grams[0].table.shape)
        costly = [table for table in self._tiles.tables if table.cost > _COSTLY]
        chosen = sorted(costly, key=lambda table: -table.cost)[: int(budget / (8 * entries))]
        stored = {table: table.stored() for table in chosen}
        grams = [replace(g, table=stored.get(g.table, g.table)) for g in self.grams]
        return Products(grams, self.terms) if chosen else self

    def dense(self, rows: Array | None = None) -> Array:
        if self._small:
            return self._whole.dense(rows)
        return self._tiles.evaluate(
            self.terms, np.arange(self.size) if rows is None else rows, rows
        )

    def combine(self, sigma: Array, rows: Array) -> Array:
        if self._small:
            return self._whole.combine(sigma, rows)
        kept = np.flatnonzero(sigma)
        columns = None if np.array_equal(rows, np.arange(self.size)) else rows
        return self._tiles.evaluate(
            self.terms[kept], rows, columns, sigma=sigma[kept], symmetric=True
        )[0]

    def apply(self, v: Array) -> Array:
        if self._small:
            return v @ self._whole.K
        support = np.flatnonzero(v)
        return self._tiles.evaluate(self.terms, support, v=v[support])[:, 0]

    def predict(self, sigma: Array, v: Array) -> Array:
        """Return Σ σ_t v'K_t, from the support vectors and the kept kernels alone."""
        if self._small:
            return sigma @ self.apply(v)
        kept, support = np.flatnonzero(sigma), np.flatnonzero(v)
        return self._tiles.evaluate(self.terms[kept], support, sigma=sigma[kept], v=v[support])[
            0, 0
        ]

    def forms(self, sigma: Array, v: Array) -> tuple[Array, Array]:
        if self._small or len(self) <= 32:
            return super().forms(sigma, v)
        support, M = np.flatnonzero(v), len(self.grams)
        v_s, forms = v[support], np.zeros(len(self))
        others = np.arange(len(self))
        if len(self) > M * M / 16 + M and self.terms.shape[1] > 1:
            forms = self._tiles.pair_forms(support, v_s)[self.terms[:, 0], self.terms[:, 1]]
            others = np.flatnonzero((self.terms[:, 2:] >= 0).any(axis=1))
        for start in range(0, len(others), 1024):
            some = others[start : start + 1024]
            forms[some] = (
                self._tiles.evaluate(self.terms[some], support, support, v=v_s)[:, 0] @ v_s
            )
        return forms, self.predict(sigma, v)

    @cached_property
    def _small(self) -> bool:
        table = self.grams[0].table
        few = len(self) <= SMALL_KERNELS or math.prod(table.shape) * len(self) <= 1e5
        return few and table.small

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles(self.grams)

    @cached_property
    def _whole(self) -> MatrixStack:
        """Every matrix, by numpy alone."""
        out = np.empty((len(self), *self.grams[0].table.shape))
        terms = [[m for m in term if m >= 0] for term in self.terms.tolist()]
        home = {term[0]: out[t] for t, term in enumerate(terms) if len(term) == 1}
        tables: dict[Table, Array] = {}
        for m in sorted({m for term in terms for m in term}):
            gram = self.grams[m]
            if gram.table not in tables:
                tables[gram.table] = gram.table.block(slice(None), slice(None))
            if m not in home:
                home[m] = np.empty(out.shape[1:])
            gram.from_table(tables[gram.table], slice(None), slice(None), home[m])
        for K, (first, *others) in zip(out, terms, strict=True):
            np.multiply(home[first], home[others.pop()] if others else 1.0, out=K)
            for m in others:
                K *= home[m]
        return MatrixStack(out, self.names)
