"""Checks on the kernel matrices that users bring. Built-in kernels need none."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array, numbers
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.definiteness import ROUNDING, indefinite, require_definite
from ncmk_solvers.threads import allowed, own_threads, spread

from .gram import Gram, Stored

_CHOLESKY_WORK = 3 * 200**3
"""Definiteness is checked on all rows while M·N³ is below this, and on a sample above it.
The solvers still stop on any negative curvature that they meet."""


def named_matrices(given: Any, names: Sequence[str] | None = None) -> dict[str, Array]:
    """Return a list, dict or 3-D array of matrices, or one bare matrix, by name."""
    if isinstance(given, Mapping):
        names, given = names or list(map(str, given)), list(given.values())
    if not (hasattr(given, "shape") or isinstance(given, Sequence)) or isinstance(given, str):
        raise InvalidInput(f"Give the kernels as a list of matrices, not {type(given).__name__}.")
    shape = getattr(given, "shape", None)
    if len(shape) != 3 if shape is not None else (len(given) and np.ndim(given[0]) < 2):
        given = [given]
    if len(given) == 0:
        raise InvalidInput("The list of kernels is empty. Give at least one matrix.")
    names = [f"K{m + 1}" for m in range(len(given))] if names is None else list(names)
    if len(set(names)) != len(given) or len(names) != len(given):
        raise InvalidInput(f"Give {len(given)} different names, one for each kernel.")
    return {name: numbers(K, f"Kernel {name}") for name, K in zip(names, given, strict=True)}


def training_grams(matrices: Mapping[str, Array]) -> list[Gram]:
    """Check that each matrix is a kernel on the same rows."""
    first = next(iter(matrices.values()))
    n = len(first) if first.ndim else 0
    for name, K in matrices.items():
        if K.shape != (n, n) or n == 0:
            raise InvalidInput(
                f"Kernel {name} has shape {K.shape}; expected {(n or 'N', n or 'N')}, "
                "one row and one column for each training sample."
            )
    count = max(
        32, round(max(_CHOLESKY_WORK / len(matrices), 10 * n * n if n > 1000 else 0) ** (1 / 3))
    )
    rng = np.random.default_rng(0)
    sample, probe = np.sort(rng.permutation(n)[:count]), rng.uniform(1, 2, n)
    tables = {name: Stored(K) for name, K in matrices.items()}
    with own_threads():
        for name, table in tables.items():
            _check_entries(name, table.matrix, probe)
            _check_definite(name, table.matrix, sample)
    return [Gram(name, table) for name, table in tables.items()]


def require_finite(name: str, K: Array) -> None:
    """Refuse NaN and infinity, naming the first."""
    if not np.isfinite(K).all():
        i, j = np.argwhere(~np.isfinite(K))[0]
        raise InvalidInput(
            f"Kernel {name} is not finite: entry [{i}, {j}] is {K[i, j]}. "
            "Fill in missing features, or rescale them, before computing it."
        )


def _check_entries(name: str, K: Array, probe: Array) -> None:
    """Refuse entries that are not finite, not symmetric, or larger than the diagonal allows.

    Reading K against its transpose is slow, so first K·probe is compared with probe·K, in one
    pass through memory. Any bad entry shows in their difference.
    """
    limit = ROUNDING * abs(K.diagonal()).max()
    height = max(8, 50_000 // len(K))
    extremes: list[float] = []

    def difference(tops: range) -> Array:
        found = np.zeros(len(K))
        with np.errstate(all="ignore"):
            for rows in (slice(top, top + height) for top in tops):
                found[rows] += K[rows] @ probe
                found -= probe[rows] @ K[rows]
                extremes.append(max(K[rows].max(), -K[rows].min()))
        return found

    tops, ways = range(0, len(K), height), allowed() if len(K) > 700 else 1
    parts = spread(difference, [tops[way::ways] for way in range(ways)])
    if not (np.isfinite(parts).all() and abs(np.sum(parts, axis=0)).max() <= limit):
        _find_bad_entry(name, K, limit)
    if max(extremes) > K.diagonal().max() + 2 * limit:
        raise indefinite(name)


def _find_bad_entry(name: str, K: Array, limit: float) -> None:
    require_finite(name, K)
    i, j = np.unravel_index(abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > limit:
        raise InvalidInput(
            f"Kernel {name} is not symmetric: entry [{i}, {j}] is {K[i, j]:g} and [{j}, {i}] is "
            f"{K[j, i]:g}. Compute it between the training samples and themselves."
        )


def _check_definite(name: str, K: Array, sample: Array) -> None:
    largest = K.diagonal().max()
    if K.diagonal().min() < -ROUNDING * largest:
        raise indefinite(name)
    require_definite(
        name, K.copy() if len(sample) == len(K) else K[np.ix_(sample, sample)], largest
    )
