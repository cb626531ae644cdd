"""The label column, as classes or as a numeric target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .cells import Cells, is_missing, number
from .table import note

_WHOLE_CLASSES = 10
"""Up to this many distinct whole numbers are taken for classes."""


@dataclass(frozen=True)
class Labels:
    """A label for each row, as spelt in the file."""

    text: pd.Series
    cells: Cells

    @classmethod
    def read(cls, column: pd.Series, cells: Cells) -> "Labels":
        text = cells.text(column)
        if cells.numeral_share(text) >= 0.5:
            text = text.cat.remove_categories([c for c in text.cat.categories if is_missing(c)])
        return cls(text, cells)

    @property
    def numeric(self) -> bool:
        return self.cells.numeral_share(self.text) > 0.9

    def numbers(self) -> Array:
        return self.cells.numbers(self.text, ", or give --task classification or another --label")

    def task(self) -> str:
        """Return "classification" for text, two values or a few whole numbers, or "regression"."""
        if not self.numeric:
            return "classification"
        values = np.unique(self.numbers())
        few = len(values) <= min(_WHOLE_CLASSES, len(self.text) / 2) and not (values % 1).any()
        return "classification" if few or len(values) <= 2 else "regression"

    def classes(self) -> tuple[Array, list[str]]:
        """Return each row's class from 0, and the commonest spelling of each class, in order."""
        spellings, codes = self.text.cat.categories, self.text.cat.codes.to_numpy()
        keys = np.array([number(cell, self.cells.decimal) for cell in spellings])
        if not np.isfinite(keys).all():
            keys = np.array([self.cells.key(cell) for cell in spellings], object)
        distinct, index = np.unique(keys, return_inverse=True)
        if len(distinct) < len(keys) and keys.dtype == object:
            note("Merged labels that differ in case; --keep-case parts them.")
        names = {index[i]: spellings[i] for i in np.argsort(np.bincount(codes), kind="stable")}
        if len(names) < 2:
            raise InvalidInput(
                f"Column {self.text.name!r} holds one class, {spellings[0][:40]!r}. "
                "Name another with --label, or fit with --task one-class."
            )
        return index[codes], [names[i] for i in range(len(names))]
