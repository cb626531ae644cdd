"""Base kernels fitted to a training table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ncmk_solvers.arrays import Array
from ncmk_solvers.threads import own_threads

from ..gram import Gram
from .base import Kernel, named_grams
from .normalize import Scaling, learn_scaling
from .views import View, as_table, choose_views


@dataclass(frozen=True, eq=False)
class Bank:
    """Each kernel, with its view of the table and the scaling learnt on the training rows.

    `samples` holds, for each view in order of first use, the rows that the model leans on.
    """

    kernels: Sequence[Kernel]
    views: Sequence[View]
    scalings: Sequence[Scaling]
    samples: Sequence[Any]

    @classmethod
    def fit(
        cls,
        kernels: Sequence[Kernel],
        table: Any,
        names: Sequence[Any] | None,
        standardize: bool,
        normalize: str | Callable[[Kernel, View], str] | None,
        weight: Array | None,
    ) -> tuple["Bank", list[Gram]]:
        """Return the bank, and its kernels on the training rows."""
        kernels = [kernel.snapshot() for kernel in kernels]
        chosen = choose_views(kernels, table.shape[1], names)
        fitted = {
            view: view.standardised(table, weight)
            if standardize and view.reads == "numbers"
            else view
            for view in dict.fromkeys(chosen)
        }
        views = [fitted[view] for view in chosen]
        samples = [view.prepare(table) for view in fitted.values()]
        grams = cls(kernels, views, [], samples)._unscaled(samples)
        rules = [
            normalize(*pair) if callable(normalize) else normalize
            for pair in zip(kernels, views, strict=True)
        ]
        scalings = [learn_scaling(*pair, weight) for pair in zip(grams, rules, strict=True)]
        return cls(kernels, views, scalings, samples), list(map(Scaling.apply, scalings, grams))

    def keeping(self, rows: Array) -> "Bank":
        """Return the bank that remembers only these training rows."""
        return Bank(self.kernels, self.views, self.scalings, [X[rows] for X in self.samples])

    def grams(self, table: Any) -> list[Gram]:
        """Return the kernels between the remembered rows and those of `table`."""
        right = [view.prepare(table) for view in dict.fromkeys(self.views)]
        return list(map(Scaling.apply, self.scalings, self._unscaled(right)))

    def _unscaled(self, right: Sequence[Any]) -> list[Gram]:
        sides = zip(dict.fromkeys(self.views), self.samples, right, strict=True)
        pairs = {view: view.pair(*samples) for view, *samples in sides}
        return named_grams(self.kernels, [pairs[view] for view in self.views])


def kernel_matrices(
    kernels: Sequence[Kernel], X: Any, normalize: str | None = "cosine"
) -> dict[str, Array]:
    """Return the normalised matrices on the rows of X by name, ready for `hadamard_products`."""
    table, names = as_table(X, kernels), getattr(X, "columns", None)
    with own_threads():
        _, grams = Bank.fit(kernels, table, names, False, normalize, None)
        return {gram.name: gram.block() for gram in grams}
