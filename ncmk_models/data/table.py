"""What every reader takes and returns, and the limits on size."""

import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ncmk_solvers.errors import InvalidInput

MAX_CHARACTERS = 250_000_000
MAX_COLUMNS = 20_000
MAX_SPARSE_COLUMNS = 5_000_000
MAX_CELLS = 100_000_000


class DataNote(UserWarning):
    """Something was skipped, filled in or converted while a file was read."""


def note(message: str) -> None:
    warnings.warn(message, DataNote, stacklevel=2)


@dataclass(frozen=True)
class Reading:
    """How to read a file. What is None is worked out from the file."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    missing: Sequence[str] = ()
    keep_case: bool = False


@dataclass(frozen=True)
class Table:
    """A file whose columns are known, and whose cells are still to be read.

    Without a header, the names are the columns' numbers from 1. `cells(text)` returns a frame with
    these names, indexed by line, in which the columns named in `text` keep their spelling.
    `decimal` is None if nothing shows what a comma in a number means.
    """

    names: list[str]
    named: bool
    cells: Callable[[Collection[str]], pd.DataFrame]
    decimal: str | None = "."
    nominal: Collection[str] = ()

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(name_key(name), []).append(name)
        return found

    def match(self, name: str) -> str | None:
        """Return the column of this name, or the only one that differs in case or spacing."""
        found = self._keys.get(name_key(name), [])
        return name if name in found else found[0] if len(found) == 1 else None

    def column(self, given: str | int) -> str:
        """Return the column that a user means by a name, or by a number from 1."""
        given = str(given)
        if found := self.match(given):
            return found
        if given.isdecimal() and 1 <= int(given) <= len(self.names):
            return self.names[int(given) - 1]
        choice = f"one of {listed(self.names)}, or " * self.named
        raise InvalidInput(
            f"There is no column {given!r}. Give {choice}a number from 1 to {len(self.names)}."
        )


@dataclass(frozen=True)
class SparseTable:
    """A LIBSVM file. Column j of the matrix holds index j."""

    matrix: Any
    labels: pd.Series | None


def name_key(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    return "".join(name.replace("_", " ").replace("-", " ").casefold().split())


def listed(items: Iterable[Any], most: int = 8) -> str:
    """Return the first few items, quoted, for a message."""
    items = list(items)
    shown = ", ".join(repr(str(item)[:40]) for item in items[:most])
    return shown + f" and {len(items) - most} more" * (len(items) > most)


def require_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InvalidInput(f"The data have more than {limit:,} {what}. Use a part of them.")
