"""Kernels on strings, compared code point by code point."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import ClassVar

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, Matrix
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import require_count

from ..gram import Gram, Index, Sides, Table
from .base import Kernel, Pair, Reads
from .numeric import InnerProducts

_FEATURES = 8192
"""Up to this many possible subsequences, listing them beats comparing the strings in pairs."""
_LISTED = 100_000_000
"""Entries that such a list may hold, unless it has only a few hundred for each string."""


class _Letters:
    """The strings of a pair, end to end, as numbers below `alphabet`.

    String i is codes[bounds[i]:bounds[i + 1]]; `left` and `right` list each side's strings.
    """

    def __init__(self, pair: Pair) -> None:
        strings = [*pair.left, *(() if pair.right is pair.left else pair.right)]
        for cell in strings:
            if not isinstance(cell, str):
                raise InvalidInput(
                    f"A string kernel got {cell!r:.60}, of type {type(cell).__name__}. Give it a "
                    "column of strings, with '' for a missing one."
                )
        points = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), "<u4")
        rank = np.cumsum(np.bincount(points, minlength=1) > 0)
        self.codes, self.alphabet = rank[points] - 1, max(1, int(rank[-1]))
        self.bounds = np.cumsum([0, *map(len, strings)])
        self.lengths = np.diff(self.bounds)
        self.left = np.arange(len(pair.left))
        self.right = np.arange(len(strings) - len(pair.right), len(strings))

    def inner_products(self, features: Matrix) -> Table:
        """Return the table of a feature map with one row for each string."""
        left = features[: len(self.left)]
        same = len(self.left) == len(self.right) == len(self.lengths)
        return InnerProducts(Pair(left, left if same else features[self.right]))


def _substring_counts(pair: Pair, k: int) -> Table:
    text = _Letters(pair)
    owner = np.repeat(np.arange(len(text.lengths)), text.lengths)
    k = min(k, len(owner) + 1)
    starts = np.flatnonzero(np.arange(len(owner)) + k <= text.bounds[owner + 1])
    # A substring is a number in base `alphabet`, renumbered before it can overflow.
    words, bound = np.zeros(len(starts), np.int64), 1
    for offset in range(k if len(starts) else 0):
        words, bound = words * text.alphabet + text.codes[starts + offset], bound * text.alphabet
        if bound * text.alphabet >= 2**63 or (offset == k - 1 and bound > 256):
            seen, words = np.unique(words, return_inverse=True)
            bound = len(seen)
    n = len(text.lengths)
    if n * bound <= 8 * len(words):
        counts = np.bincount(owner[starts] * bound + words, minlength=n * bound)
        return text.inner_products(counts.reshape(n, bound).astype(float))
    return text.inner_products(
        sparse.csr_array((np.ones(len(words)), (owner[starts], words)), (n, bound))
    )


class _Matches(Table):
    """Gap-weighted matches, by one dynamic program for each pair of strings."""

    def __init__(self, text: _Letters, k: int, decay: float) -> None:
        self.text, self.k, self.decay = text, k, decay
        self.shape = len(text.left), len(text.right)
        self.cost = 20.0 + k * float(text.lengths.mean()) ** 2

    def block(self, rows: Index, columns: Index) -> Array:
        left, right = np.meshgrid(self.text.left[rows], self.text.right[columns], indexing="ij")
        return self._between(left.ravel(), right.ravel()).reshape(left.shape)

    @cached_property
    def own(self) -> Sides:
        every = np.arange(len(self.text.lengths))
        return Sides(*[self._between(every, every)] * 2).at(self.text.left, self.text.right)

    def _between(self, left: Array, right: Array) -> Array:
        from .string_loops import matches

        return matches(self.text.codes, self.text.bounds, left, right, self.k, self.decay)


def _subsequences(pair: Pair, k: int, decay: float) -> Table:
    text = _Letters(pair)
    k = min(k, int(text.lengths.max(initial=0)) + 1)
    table: Table
    room = min(_FEATURES, max(512, _LISTED // max(1, len(text.lengths))))
    if max(2, text.alphabet) ** min(k, 64) <= room:
        from .string_loops import features

        F = features(text.codes, text.bounds, text.alphabet, k, decay)
        table = text.inner_products(F.compress(F.any(axis=0), axis=1))
    else:
        table = _Matches(text, k, decay)
    for own, side in zip(table.own, (text.left, text.right), strict=True):
        if not ((own < 1e300) & ((own > 1e-300) | (text.lengths[side] < k))).all():
            raise InvalidInput(
                f"Subsequence({k}, {decay:g}) leaves the range of float64 on these strings. "
                "Lower k, or move decay towards 0.5."
            )
    return table


@dataclass(frozen=True)
class Spectrum(Kernel):
    """The inner product of the counts of all substrings of length k."""

    reads: ClassVar[Reads] = "text"
    k: int = 3

    def gram(self, pair: Pair) -> Gram:
        require_count(self.k, "k")
        return Gram(f"spectrum{self.k}", pair.table(_substring_counts, int(self.k)))


@dataclass(frozen=True)
class Subsequence(Kernel):
    """The gap-weighted kernel on subsequences of length k.

    Each occurrence of a subsequence counts decay^span, from its first letter to its last.
    """

    reads: ClassVar[Reads] = "text"
    k: int = 3
    decay: float = 0.5

    def gram(self, pair: Pair) -> Gram:
        require_count(self.k, "k")
        if not (isinstance(self.decay, Real) and 0 < float(self.decay) <= 1):
            raise InvalidInput(f"decay must be above 0 and at most 1; got {self.decay!r}.")
        table = pair.table(_subsequences, int(self.k), float(self.decay))
        return Gram(f"subsequence{self.k}({self.decay:.3g})", table)
