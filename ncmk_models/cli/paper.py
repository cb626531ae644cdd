"""The paper's model of a data file, for `ncmk solve` and `ncmk export`."""

import numpy as np
from sklearn.datasets import load_breast_cancer

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from ..data import Dataset
from ..data.labels import Labels
from ..data.table import listed
from ..hadamard import hadamard_products
from ..kernels.bank import Bank
from ..kernels.numeric import PAPER
from ..model import Model
from ..variants import classifier_model

LMI_ROWS = 200
"""The size of the bundled sample. Unless solvers are named, the LMI is solved too up to here."""
MAX_ROWS = 5000
"""These commands hold whole kernel matrices."""


def paper_model(
    data: Dataset | None, positive: str | None, margin: str, C: float, order: int, rows: int | None
) -> Model:
    """Return the model with the paper's three kernels on standardised features."""
    if data is None:
        X, y = load_breast_cancer(return_X_y=True)
        rows = rows or LMI_ROWS
    else:
        assert data.labels is not None
        X, y = data.matrix(data.encoding()), _two_classes(data.labels, positive)
    chosen = np.sort(np.random.default_rng(0).permutation(len(y))[:rows])
    if len(chosen) > MAX_ROWS:
        raise InvalidInput(
            f"This command takes at most {MAX_ROWS} rows, not {len(chosen)}. Take a sample with "
            "--rows, or use `ncmk fit`."
        )
    if len(set(y[chosen])) < 2:
        raise InvalidInput(f"The sample of {rows} rows holds one class. Raise --rows.")
    _, grams = Bank.fit(PAPER, X[chosen], None, standardize=True, normalize="cosine", weight=None)
    base = {gram.name: gram.block() for gram in grams}
    return classifier_model(hadamard_products(base, order), 2 * y[chosen] - 1, margin, C)


def _two_classes(labels: Labels, positive: str | None) -> Array:
    """Return 1 for the positive class, by default the later of two, and 0 for the rest."""
    index, names = labels.classes()
    if positive is not None:
        keys = [labels.cells.key(name) for name in names]
        if labels.cells.key(positive) not in keys:
            raise InvalidInput(f"There is no class {positive!r}. Give one of {listed(names)}.")
        return (index == keys.index(labels.cells.key(positive))).astype(int)
    if len(names) > 2:
        raise InvalidInput(
            f"This model separates two classes, and column {labels.text.name!r} holds "
            f"{listed(names)}. Set one against the rest with --positive, name another --label, "
            "or use `ncmk fit`, which takes many classes and numeric targets."
        )
    return index
