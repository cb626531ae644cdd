"""Where the entries of an SDPA file lie in one long vector of blocks."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array


class Layout:
    """Blocks end to end: a matrix stored whole, or just a diagonal if its size is negative.

    Blocks, rows and columns count from one, as in the file.
    """

    def __init__(self, sizes: Sequence[int] | Array) -> None:
        self.sizes = np.array(sizes, dtype=np.int64)
        self.strides = np.maximum(self.sizes, 0)
        self.starts = np.append(0, np.cumsum(np.where(self.sizes > 0, self.sizes**2, -self.sizes)))

    @classmethod
    def of(cls, diagonal: int, orders: Sequence[int]) -> "Layout":
        """Return the layout of so many inequalities, followed by matrices."""
        return cls([-diagonal, *orders] if diagonal else orders)

    def places(self, block: Array, i: Array, j: Array) -> Array:
        """Return the positions of these entries in the vector."""
        return self.starts[block - 1] + (i - 1) * self.strides[block - 1] + j - 1

    def entries(self, places: Array) -> tuple[Array, Array, Array]:
        """Return the block, row and column at these positions."""
        block = np.searchsorted(self.starts, places, side="right")
        inside, stride = places - self.starts[block - 1], self.strides[block - 1]
        i, j = np.divmod(inside, np.maximum(stride, 1))
        return block, i + 1, np.where(stride > 0, j, i) + 1
