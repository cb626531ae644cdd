"""Normalisation of base kernels, which comes before their products."""

from typing import NamedTuple

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from ..gram import Gram, Sides

_SAMPLE = 256
"""Rows from which a kernel's mean entry is estimated."""


class Scaling(NamedTuple):
    """Unit diagonal or not, then a constant factor learnt from the training rows."""

    cosine: bool
    factor: float

    def apply(self, gram: Gram) -> Gram:
        if self.cosine:
            # A sample that is the origin of the feature space stays there.
            own = gram.diagonal()
            gram = gram.scaled(Sides(*(np.where(d > 0, d, np.inf) ** -0.5 for d in own)))
        return gram if self.factor == 1 else gram.scaled(gram.table.constant(self.factor**0.5))


def learn_scaling(gram: Gram, normalize: str | None, weight: Array | None = None) -> Scaling:
    """Return the scaling that `normalize` names, for a kernel on the training rows.

    "cosine" gives a unit diagonal, "trace" a diagonal of mean 1, "variance" a unit variance in
    the feature space, and "cosine+variance" the first and then the last.
    """
    if normalize not in (None, "cosine", "trace", "variance", "cosine+variance"):
        raise InvalidInput(
            "normalize must be 'cosine', 'trace', 'variance', 'cosine+variance' or None; "
            f"got {normalize!r}."
        )
    if not np.isfinite(gram.diagonal().left).all():
        raise InvalidInput(f"Kernel {gram.name} overflows. Standardise the features.")
    scaling = Scaling("cosine" in (normalize or ""), 1.0)
    if normalize in (None, "cosine"):
        return scaling
    gram = scaling.apply(gram)
    own = gram.diagonal().left
    weight = np.ones(len(own)) if weight is None else weight
    size = np.average(own, weights=weight)
    if normalize != "trace":
        rows = np.unique(np.linspace(0, len(own) - 1, _SAMPLE).astype(int))
        share = weight[rows] / weight[rows].sum()
        variance = share @ (own[rows] - gram.block(rows, rows) @ share)
        size = variance if variance > 1e-12 * size else size
    return scaling._replace(factor=1 / float(size) if size > 0 else 1.0)
