"""What every kernel is, and the pair of sample sets that it is evaluated on."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array, numbers
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.threads import own_threads

from ..gram import Gram, Table

Reads = Literal["numbers", "counts", "text", "nodes", "anything"]
"""A kernel's kind of sample. Estimators standardise "numbers" alone. "numbers" and "counts" are
rows of float64, dense or CSR; "text" and "nodes" are one object each; "anything" is rows as given.
"""


class Pair:
    """Left and right samples, with the tables that their kernels share.

    `centre` is a row to subtract from every sample, which sparse rows cannot afford to do.
    """

    def __init__(self, left: Any, right: Any, centre: Array | None = None) -> None:
        self.left, self.right, self.centre = left, right, centre
        self._tables: dict[Hashable, Table] = {}

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[0]

    def table(self, kind: Callable[..., Table], *settings: Hashable) -> Table:
        """Return `kind(self, *settings)`, made once."""
        if (kind, settings) not in self._tables:
            self._tables[kind, settings] = kind(self, *settings)
        return self._tables[kind, settings]


@dataclass(frozen=True)
class Kernel(ABC):
    """A kernel function.

    Parameters
    ----------
    columns : names, positions or a slice, optional
        The columns that it reads inside an estimator.
    name : str, optional
        Replaces its default name in results.
    """

    reads: ClassVar[Reads] = "numbers"
    columns: Any = field(default=None, kw_only=True, repr=False)
    name: str | None = field(default=None, kw_only=True, repr=False)

    @abstractmethod
    def gram(self, pair: Pair) -> Gram:
        """Return the kernel between the pair's samples, under its default name."""

    def __call__(self, X: Any, Z: Any = None) -> Array:
        """Return the matrix between the samples X and Z, by default X again."""
        left = as_samples(X, self.reads)
        right = left if Z is None else as_samples(Z, self.reads)
        if left.shape[1:] != right.shape[1:]:
            raise InvalidInput(f"Give two tables of one width, not {left.shape}, {right.shape}.")
        with own_threads():
            return self.gram(Pair(left, right)).block()

    def snapshot(self) -> "Kernel":
        """Return this kernel, cut loose from anything that the user may change after a fit."""
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def as_samples(X: Any, reads: Reads) -> Any:
    """Return X in the form that a kernel of this kind reads."""
    if reads in ("text", "nodes"):
        if isinstance(X, str):
            raise InvalidInput("X is one string. Give a list with one item for each sample.")
        column = getattr(X, "shape", ())[1:] == (1,)
        return np.asarray(X, dtype=object)[:, 0] if column else np.fromiter(X, dtype=object)
    if reads == "anything":
        return X.tocsr() if sparse.issparse(X) else np.asarray(X)
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else numbers(X, "X")
    if X.ndim != 2 or 0 in X.shape:
        raise InvalidInput(f"X has shape {X.shape}. Give a table with one row for each sample.")
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        raise InvalidInput("X holds NaN or infinity. Fill those in first, as SimpleImputer does.")
    return X


def named_grams(kernels: Sequence[Kernel], pairs: Sequence[Pair]) -> list[Gram]:
    """Evaluate each kernel lazily on its pair, numbering any repeated name."""
    seen: Counter[str] = Counter()
    grams = []
    for kernel, pair in zip(kernels, pairs, strict=True):
        gram = kernel.gram(pair)
        name = str(kernel.name or gram.name + _label(kernel.columns))
        seen[name] += 1
        grams.append(replace(gram, name=name if seen[name] == 1 else f"{name}#{seen[name]}"))
    return grams


def _label(columns: Any) -> str:
    if columns is None:
        return ""
    if isinstance(columns, slice):
        return f"[{columns.start or ''}:{columns.stop or ''}]"
    listed = [str(column) for column in np.atleast_1d(np.asarray(columns, dtype=object))]
    return f"[{','.join(listed if len(listed) <= 3 else [listed[0], '…', listed[-1]])}]"
