"""A suite's problems: found, read, checked and fingerprinted before anything runs."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from ncmk_solvers.arrays import Array
from ncmk_solvers.conic.sdpa_reader import read_sdpa
from ncmk_solvers.conic.size import Size
from ncmk_solvers.errors import InvalidInput

from . import datasets
from .child import KERNELS
from .jobs import Recipe, digest
from .references import Code
from .store import Row
from .suite import Models, Sdpa


@dataclass(frozen=True, eq=False)
class Problem:
    """The fields of a row that describe the problem. A `family` differs only in N."""

    facts: Row
    work: Any
    family: str


def model_problems(grid: Models, home: Path, data_dir: Path | None) -> Iterator[Problem]:
    """Yield the grid's models, each family from its smallest N up."""
    banks = [_named(name, "kernels", tuple(KERNELS), home, None) for name in grid.kernels]
    variants = [
        _named(name, "variants", ("hard", "l1", "l2"), home, None, None) for name in grid.variants
    ]
    costs = [(v, C) for v in variants for C in (grid.C if v in ("l1", "l2") else [1.0])]
    for source in grid.data:
        data, X, y = _data(source, grid, home, data_dir)
        data += _choices(grid)
        for n in sorted(grid.n or [len(y)]):
            rows = _sample(y, n, grid.seed, data)
            content, sample = digest(X[rows], y[rows]), (scale(X[rows]), y[rows])
            for bank, (formulation, C) in product(banks, costs):
                kernels = _short(bank) + f" order={grid.order}" * (grid.order != 2)
                variant = _short(formulation) + f" C={C:g}" * (C != 1)
                family = f"{data} {variant}" + f" {kernels}" * (kernels != "paper")
                facts = {
                    "problem": f"{family} N={n}",
                    "fingerprint": digest(content, bank, grid.order, formulation, C),
                    **{"data": data, "variant": variant, "kernels": kernels, "n": n},
                }
                yield Problem(facts, Recipe(*sample, bank, grid.order, formulation, C), family)


def sdpa_problem(entry: Sdpa, home: Path, data_dir: Path | None) -> Problem:
    """Return the problem in a file, which lies beside the suite or in the data folder."""
    found = [d / entry.file for d in (home, data_dir) if d and (d / entry.file).is_file()]
    if not found:
        raise InvalidInput(
            f"There is no file {entry.file} beside the suite or in the folder of --data-dir."
        )
    problem, name = read_sdpa(found[0]), _stem(found[0])
    size = Size.of(problem)
    with found[0].open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    facts = {"problem": name, "fingerprint": digest(content), "reference": entry.reference}
    return Problem({**facts, "n": size.linear + sum(size.psd)}, problem, name)


def _choices(grid: Models) -> str:
    """Return the words that tell apart the problems that are made from one set."""
    positive = f"{grid.positive:g}" if isinstance(grid.positive, float) else grid.positive
    drop = ",".join(map(str, grid.drop))
    given = {"label": grid.label, "drop": drop, "positive": positive, "seed": grid.seed}
    return "".join(f" {key}={value}" for key, value in given.items() if value)


def _named(name: str, key: str, ours: tuple[str, ...], home: Path, *arguments: Any) -> str | Code:
    if name in ours:
        return name
    if ":" not in name:
        raise InvalidInput(f"{key} takes {', '.join(ours)} or file.py:function; got {name!r}.")
    code = Code.find(name, home)
    code.require_call(*arguments)
    return code


def _short(name: str | Code) -> str:
    return name.name if isinstance(name, Code) else name


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _data(source: str, grid: Models, home: Path, data_dir: Path | None) -> tuple[str, Array, Array]:
    """Return a set's name, its features, and +1 for the positive class."""
    X, labels = datasets.find(source, home, data_dir, grid.label, grid.drop)
    name = _stem(Path(source))
    classes = np.unique(labels).tolist()
    positive = classes[-1] if grid.positive is None and len(classes) == 2 else grid.positive
    if positive not in classes:
        shown = ", ".join(map(repr, classes[:8]))
        raise InvalidInput(f"Set positive to the class of {name} to set against the rest: {shown}.")
    return name, X, np.where(labels == positive, 1.0, -1.0)


def _sample(y: Array, n: int, seed: int, data: str) -> Array:
    if n > len(y):
        raise InvalidInput(f"{data} has {len(y)} rows, so n cannot be {n}. Lower it.")
    rows = np.random.default_rng(seed).permutation(len(y))[:n]
    if len(set(y[rows])) < 2:
        raise InvalidInput(f"The {n} rows drawn from {data} hold one class. Change n or seed.")
    return rows
