"""Kernels on demand: any weighted sum of products, evaluated tile by tile and never stored."""

from collections.abc import Sequence

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.threads import allowed, spread

from .gram import Gram, Index, Stored

_TILE = 1 << 17
"""Entries of one computed table in a tile, chosen to stay in a core's cache."""
_WIDTH = 1024
_THREAD_WORK = 1_500_000
"""Entries times kernels below which a second thread does not pay."""


class Tiles:
    """Base kernels, packed for the compiled loop."""

    def __init__(self, grams: Sequence[Gram]) -> None:
        numbering = {table: p for p, table in enumerate(dict.fromkeys(g.table for g in grams))}
        self.tables = list(numbering)
        self.links = np.array(
            [(numbering[g.table], g.slope, -1 if g.plain else g.power) for g in grams], float
        )
        self.origins = np.array(
            [t.matrix.ctypes.data if isinstance(t, Stored) else 0 for t in self.tables], np.int64
        )
        self.grams, self.stored = grams, self.origins != 0
        self.shape = self.tables[0].shape
        self.left, self.right = (np.zeros((len(grams), 2, n)) for n in self.shape)
        for m, gram in enumerate(grams):
            self.left[m, 0], self.right[m, 0] = gram.shift or (0.0, 0.0)
            self.left[m, 1], self.right[m, 1] = gram.scale or (1.0, 1.0)

    def __reduce__(self) -> tuple[type, tuple[Sequence[Gram]]]:
        """A copy or a pickle has its tables at other addresses, so it is packed anew."""
        return Tiles, (self.grams,)

    def evaluate(
        self,
        terms: Array,
        rows: Array,
        columns: Array | None = None,
        *,
        sigma: Array | None = None,
        v: Array | None = None,
        symmetric: bool = False,
        threads: bool = True,
    ) -> Array:
        """Return K_t[rows, columns] for the terms, shape (T, r, c).

        `sigma` sums the first axis away with those weights, and `v` the second. Without
        `columns`, all are taken. A `symmetric` block is computed on one side and mirrored.
        """
        from .loops import accumulate

        # The loop checks no index, so numpy checks them here.
        rows = np.arange(self.shape[0])[rows]
        columns = None if columns is None else np.arange(self.shape[1])[columns]
        width = self.shape[1] if columns is None else len(columns)
        out = np.zeros((len(terms) if sigma is None else 1, len(rows) if v is None else 1, width))
        if not (out.size and len(rows) and len(terms)):
            return out
        strides = (out[0].size * (sigma is None), width * (v is None))
        term_weights = np.ones(len(terms)) if sigma is None else sigma
        row_weights = np.ones(len(rows)) if v is None else v

        used, terms = _renumbered(terms)
        links, left = self.links[used], self.left[used].take(rows, axis=2)
        tables, links[:, 0] = _renumbered(links[:, 0].astype(int))
        computed = np.flatnonzero(~self.stored[tables])
        gathered = self.stored[tables] & (columns is not None)
        starts = self.origins[tables, None] + rows * (8 * self.shape[1])

        def sweep(span: slice) -> None:
            index: Index = span if columns is None else columns[span]
            chosen = np.arange(span.start, span.stop) if columns is None else columns[span]
            right = np.ascontiguousarray(self.right[:, :, index][used])
            height = (
                max(16, 4 * _TILE // (len(chosen) * (3 + len(computed))))
                if len(computed)
                else len(rows)
            )
            bottom = span.stop if symmetric else len(rows)
            for top in range(0, bottom, height):
                part = slice(top, min(top + height, bottom))
                addresses = starts[:, part] + (8 * span.start if columns is None else 0)
                blocks = [
                    np.ascontiguousarray(self.tables[p].block(rows[part], index))
                    for p in tables[computed]
                ]
                for p, block in zip(computed, blocks, strict=True):
                    addresses[p] = block.ctypes.data + np.arange(len(block)) * (8 * len(chosen))
                target = out.reshape(-1)[top * strides[1] + span.start :]
                sides = (np.ascontiguousarray(left[:, :, part]), right)
                weights = (term_weights, row_weights[part])
                accumulate(
                    addresses, gathered, chosen, links, *sides, terms, *weights, target, *strides
                )
            for top in range(0, span.start if symmetric else 0, 128):
                part = slice(top, min(top + 128, span.start))
                out[:, span, part] = out[:, part, span].transpose(0, 2, 1)

        parallel = threads and len(rows) * width * len(terms) > _THREAD_WORK
        ways, widest = allowed() if parallel else 1, max(160, width // 16) if symmetric else _WIDTH
        count = min(width, ways * -(-width // (ways * widest)))
        # Multiples of 32 spare the vectorised loops their slow remainders.
        edges = sorted({width * k // count // 32 * 32 for k in range(count)} | {width})
        spread(sweep, list(map(slice, edges[:-1], edges[1:]))[::-1], parallel)
        return out

    def pair_forms(self, rows: Array, v: Array) -> Array:
        """Return v'(K_a∘K_b)v for all a and b, with v'K_a v in an extra last column.

        With each tile flattened to a row and weighted by √|v_i v_j|, these are the inner products
        of the M base kernels: one symmetric matrix product, and no Hadamard product is formed.
        """
        M = len(self.links)
        side = int(np.clip(np.sqrt(8 * _TILE / M), 16, 256))
        pieces = [
            piece
            for sign in (v > 0, v < 0)
            if sign.any()
            for piece in np.array_split(np.flatnonzero(sign), -(-sign.sum() // side))
        ]
        base, root = np.arange(M)[:, None], np.sqrt(abs(v))

        def band(a: int) -> Array:
            total, i = np.zeros((M, M + 1)), pieces[a]
            for j in pieces[a:]:
                weight = np.outer(root[i], root[j]).ravel()
                B = self.evaluate(base, rows[i], rows[j], threads=False).reshape(M, -1)
                B *= weight
                factor = np.sign(v[i[0]] * v[j[0]]) * (1 if i is j else 2)
                total[:, :M] += factor * (B @ B.T)
                total[:, M] += factor * (B @ weight)
            return total

        return sum(spread(band, range(len(pieces))), np.zeros((M, M + 1)))


def _renumbered(indices: Array) -> tuple[Array, Array]:
    """Return the indices in use, and `indices` as positions among them. −1 stays −1."""
    used = np.bincount(indices[indices >= 0]).nonzero()[0]
    return used, np.where(indices < 0, -1, used.searchsorted(indices))
