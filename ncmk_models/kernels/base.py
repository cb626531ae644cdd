"""What every kernel is, and the pair of sample sets that it is evaluated on."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ncmk_solvers.arrays import Array, numbers
from ncmk_solvers.errors import InvalidInput

from ..gram import Gram, Table


class Pair:
    """Left and right samples, with the tables that their kernels share."""

    def __init__(self, left: Any, right: Any) -> None:
        self.left, self.right = left, right
        self._tables: dict[Hashable, Table] = {}

    def table(self, kind: Callable[..., Table], *settings: Hashable) -> Table:
        """Return `kind(self, *settings)`, made once."""
        if (kind, settings) not in self._tables:
            self._tables[kind, settings] = kind(self, *settings)
        return self._tables[kind, settings]


@dataclass(frozen=True)
class Kernel(ABC):
    """A kernel function. `name` replaces its default name in results."""

    name: str | None = field(default=None, kw_only=True, repr=False)

    @abstractmethod
    def gram(self, pair: Pair) -> Gram:
        """Return the kernel between the pair's samples, under its default name."""

    def __call__(self, X: Any, Z: Any = None) -> Array:
        """Return the matrix between the rows of X and those of Z, by default X again."""
        left = numbers(X, "X")
        right = left if Z is None else numbers(Z, "Z")
        if left.ndim != 2 or right.shape[1:] != left.shape[1:]:
            raise InvalidInput(f"Give two tables of one width, not {left.shape}, {right.shape}.")
        return self.gram(Pair(left, right)).block()


def named_grams(kernels: Sequence[Kernel], pair: Pair) -> list[Gram]:
    """Evaluate the kernels lazily on the pair, numbering any repeated name."""
    seen: Counter[str] = Counter()
    grams = []
    for kernel in kernels:
        gram = kernel.gram(pair)
        name = kernel.name or gram.name
        seen[name] += 1
        grams.append(replace(gram, name=name if seen[name] == 1 else f"{name}#{seen[name]}"))
    return grams
