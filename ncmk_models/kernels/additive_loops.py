"""The compiled loops of L1 and χ² distances. Small tables never import this module."""

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.compiled import compiled

_WIDTH = 256


@compiled
def _term(a: float, b: float, chi: bool) -> float:
    return (a - b) * ((a - b) / (a + b + 1e-300)) if chi else abs(a - b)


@compiled
def _four_terms(x: tuple, z: tuple, chi: bool) -> float:
    first = _term(x[0], z[0], chi) + _term(x[1], z[1], chi)
    return first + (_term(x[2], z[2], chi) + _term(x[3], z[3], chi))


@compiled
def _add_two_rows(x: tuple, y: tuple, Z: Array, upper: Array, lower: Array, chi: bool) -> None:
    """Add four features of two rows, held in registers. One loop for each kind vectorises."""
    if chi:
        for j in range(len(upper)):
            z = (Z[0, j], Z[1, j], Z[2, j], Z[3, j])
            upper[j] += _four_terms(x, z, True)
            lower[j] += _four_terms(y, z, True)
    else:
        for j in range(len(upper)):
            z = (Z[0, j], Z[1, j], Z[2, j], Z[3, j])
            upper[j] += _four_terms(x, z, False)
            lower[j] += _four_terms(y, z, False)


@compiled
def dense_distances(X: Array, Z: Array, chi: bool) -> Array:
    """Return the distances between rows, padded inside with zeros to whole blocks."""
    n, d = X.shape
    left = np.zeros((n + n % 2, d + -d % 4))
    left[:n, :d] = X
    right = np.zeros((left.shape[1], _WIDTH))
    out = np.zeros((len(left), len(Z)))
    for start in range(0, len(Z), _WIDTH):
        stop = min(start + _WIDTH, len(Z))
        for j in range(stop - start):
            for k in range(d):
                right[k, j] = Z[start + j, k]
        for i in range(0, n, 2):
            upper, lower = out[i, start:stop], out[i + 1, start:stop]
            for k in range(0, d, 4):
                x = (left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3])
                y = (left[i + 1, k], left[i + 1, k + 1], left[i + 1, k + 2], left[i + 1, k + 3])
                _add_two_rows(x, y, right[k : k + 4], upper, lower, chi)
    return out[:n]


@compiled
def correct_shared(
    indptr: Array,
    data: Array,
    starts: Array,
    stops: Array,
    owners: Array,
    values: Array,
    chi: bool,
    out: Array,
) -> None:
    """Correct `out` where left entry p shares its feature with values[starts[p]:stops[p]]."""
    for i in range(len(out)):
        for p in range(indptr[i], indptr[i + 1]):
            a = data[p]
            for q in range(starts[p], stops[p]):
                out[i, owners[q]] += _term(a, values[q], chi) - abs(a) - abs(values[q])
